package github

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/andon/andon/internal/forge"
)

// known is what earlier answers have told, kept so that a write needs no read.
// Any of it can be out of date; a write that finds it so looks again.
type known struct {
	repositoryID atomic.Pointer[string]
	mergeMethods atomic.Pointer[[]string]
	issues       memo[int, string]    // node ids, by number
	pulls        memo[int, string]    // node ids, by number
	labels       memo[string, string] // node ids, by folded name
	labelNames   memo[string, string] // folded names, by node id
	lastComments memo[int, string]    // the newest comment's id, by issue number
	roles        memo[string, knownRole]
}

type knownRole struct {
	role forge.Role
	at   time.Time
}

// memo is a map that is safe for concurrent use. A missing key has the zero value.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K) V {
	value, _ := m.values.Load(key)
	typed, _ := value.(V)
	return typed
}

func (m *memo[K, V]) set(key K, value V) { m.values.Store(key, value) }
func (m *memo[K, V]) forget(key K)       { m.values.Delete(key) }

// fold makes equal the names that GitHub takes to be the same.
func fold(name string) string { return strings.ToLower(name) }

func (k *known) learnLabels(labels ...labelNode) {
	for _, label := range labels {
		if label.ID == "" {
			continue
		}
		// A renamed label must no longer answer to its old name.
		if old := k.labelNames.get(label.ID); old != fold(label.Name) && k.labels.get(old) == label.ID {
			k.labels.forget(old)
		}
		k.labels.set(fold(label.Name), label.ID)
		k.labelNames.set(label.ID, fold(label.Name))
	}
}
