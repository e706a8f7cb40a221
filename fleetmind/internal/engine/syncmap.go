package engine

import (
	"sync"
)

// syncMap is a sync.Map with types. The zero value is empty.
type syncMap[K comparable, V any] struct{ m sync.Map }

func (s *syncMap[K, V]) get(key K) (value V, found bool) {
	stored, found := s.m.Load(key)
	if !found {
		return value, false
	}
	return stored.(V), true
}

func (s *syncMap[K, V]) set(key K, value V) { s.m.Store(key, value) }

// add sets a key unless it has a value, and reports whether it did.
func (s *syncMap[K, V]) add(key K, value V) bool {
	_, had := s.m.LoadOrStore(key, value)
	return !had
}

func (s *syncMap[K, V]) delete(key K) { s.m.Delete(key) }

// all yields each key with its value.
func (s *syncMap[K, V]) all(yield func(K, V) bool) {
	s.m.Range(func(key, value any) bool { return yield(key.(K), value.(V)) })
}
