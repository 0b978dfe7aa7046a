version: 1
description: Say which step failed when the settings do not load
before:
  go.mod: |
    module example.com/notifier

    go 1.22
  settings/load.go: |
    package settings

    import (
    	"encoding/json"
    	"os"
    )

    type Settings struct {
    	Channel string `json:"channel"`
    }

    func Load(path string) (Settings, error) {
    	data, err := os.ReadFile(path)
    	if err != nil {
    		return Settings{}, err
    	}
    	var loaded Settings
    	if err := json.Unmarshal(data, &loaded); err != nil {
    		return Settings{}, err
    	}
    	return loaded, nil
    }
  main.go: |
    package main

    import (
    	"errors"
    	"io/fs"
    	"log"

    	"example.com/notifier/settings"
    )

    func main() {
    	loaded, err := settings.Load("notifier.json")
    	if errors.Is(err, fs.ErrNotExist) {
    		loaded = settings.Settings{Channel: "general"}
    	} else if err != nil {
    		log.Fatal(err)
    	}
    	log.Printf("posting to %s", loaded.Channel)
    }
after:
  settings/load.go: |
    package settings

    import (
    	"encoding/json"
    	"fmt"
    	"os"
    )

    type Settings struct {
    	Channel string `json:"channel"`
    }

    func Load(path string) (Settings, error) {
    	data, err := os.ReadFile(path)
    	if err != nil {
    		return Settings{}, fmt.Errorf("read settings: %w", err)
    	}
    	var loaded Settings
    	if err := json.Unmarshal(data, &loaded); err != nil {
    		return Settings{}, fmt.Errorf("parse %s: %w", path, err)
    	}
    	return loaded, nil
    }
expected: []
