version: 1
description: Announce when a reservation takes the last unit
before:
  go.mod: |
    module example.com/warehouse

    go 1.22
  stock/store.go: |
    package stock

    import "sync"

    type Store struct {
    	mu      sync.Mutex
    	units   map[string]int
    	soldOut []string
    }

    func NewStore(units map[string]int) *Store {
    	return &Store{units: units}
    }

    func (s *Store) Available(sku string) int {
    	s.mu.Lock()
    	defer s.mu.Unlock()
    	return s.units[sku]
    }

    // DrainSoldOut returns the products that ran out since the last call.
    func (s *Store) DrainSoldOut() []string {
    	s.mu.Lock()
    	defer s.mu.Unlock()
    	skus := s.soldOut
    	s.soldOut = nil
    	return skus
    }
  stock/reserve.go: |
    package stock

    import "errors"

    var ErrUnavailable = errors.New("cannot reserve that many units")

    func (s *Store) Reserve(sku string, count int) error {
    	s.mu.Lock()
    	defer s.mu.Unlock()
    	if count <= 0 || s.units[sku] < count {
    		return ErrUnavailable
    	}
    	s.units[sku] -= count
    	return nil
    }
after:
  stock/reserve.go: |
    package stock

    import "errors"

    var ErrUnavailable = errors.New("cannot reserve that many units")

    func (s *Store) Reserve(sku string, count int) error {
    	s.mu.Lock()
    	defer s.mu.Unlock()
    	if count <= 0 || s.units[sku] < count {
    		return ErrUnavailable
    	}
    	s.units[sku] -= count
    	if s.Available(sku) == 0 {
    		s.soldOut = append(s.soldOut, sku)
    	}
    	return nil
    }
expected:
  - file: stock/reserve.go
    quote: if s.Available(sku) == 0
    issue: Available locks the mutex that Reserve already holds, so every valid reservation deadlocks.
    or: { file: stock/store.go, line: 15, end_line: 16 }
