version: 1
description: Probe the backends in parallel
before:
  go.mod: |
    module example.com/balancer

    go 1.22
  health/probe.go: |
    package health

    import (
    	"net/http"
    	"time"
    )

    var client = &http.Client{Timeout: 2 * time.Second}

    // Probe reports which of the backends are ready for traffic.
    func Probe(backends []string) map[string]bool {
    	ready := make(map[string]bool, len(backends))
    	for _, backend := range backends {
    		resp, err := client.Get(backend + "/ready")
    		if err != nil {
    			ready[backend] = false
    			continue
    		}
    		resp.Body.Close()
    		ready[backend] = resp.StatusCode == http.StatusOK
    	}
    	return ready
    }
after:
  health/probe.go: |
    package health

    import (
    	"net/http"
    	"sync"
    	"time"
    )

    var client = &http.Client{Timeout: 2 * time.Second}

    // Probe reports which of the backends are ready for traffic.
    func Probe(backends []string) map[string]bool {
    	ready := make(map[string]bool, len(backends))
    	var wg sync.WaitGroup
    	for _, backend := range backends {
    		wg.Add(1)
    		go func() {
    			defer wg.Done()
    			ready[backend] = isReady(backend)
    		}()
    	}
    	wg.Wait()
    	return ready
    }

    func isReady(backend string) bool {
    	resp, err := client.Get(backend + "/ready")
    	if err != nil {
    		return false
    	}
    	return resp.StatusCode == http.StatusOK
    }
expected:
  - file: health/probe.go
    line: 17
    end_line: 20
    issue: The goroutines write to one map without a lock. That is a data race, and concurrent map writes crash the process.
  - file: health/probe.go
    line: 27
    end_line: 31
    issue: The response body is no longer closed, so probes leak connections.
    or: { file: health/probe.go, side: base, quote: resp.Body.Close() }
