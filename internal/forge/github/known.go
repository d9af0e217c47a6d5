package github

import (
	"cmp"
	"slices"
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
	fullName     atomic.Pointer[string] // differs from the options' after a rename
	busy         atomic.Bool            // open pull requests overflow a page
	mergeMethods atomic.Pointer[[]string]
	issues       memo[int, string]    // node ids, by number
	pulls        memo[int, string]    // node ids, by number
	queues       memo[int, *bool]     // whether the base has a merge queue, by pull request
	labels       memo[string, string] // node ids, by folded name
	labelNames   memo[string, string] // folded names, by node id
	lastComments memo[int, string]    // the newest comment's id, by issue number
	roles        memo[string, knownRole]
	members      memo[membership, knownMember]
}

type membership struct{ team, login string }

type knownMember struct {
	member bool
	at     time.Time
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

// itemID is the node id of an issue or pull request.
func (k *known) itemID(number int) string { return cmp.Or(k.issues.get(number), k.pulls.get(number)) }

func (k *known) learnID(node *itemNode) {
	if node.Type == "PullRequest" {
		k.pulls.set(node.Number, node.ID)
	} else {
		k.issues.set(node.Number, node.ID)
	}
}

func (k *known) learnItem(node *itemNode) {
	k.learnID(node)
	k.learnLabels(node.Labels.Nodes...)
	for _, event := range node.TimelineItems.Nodes {
		if k.labels.get(fold(event.Label.Name)) == "" {
			k.learnLabels(event.Label)
		}
	}
	for _, comment := range slices.Backward(node.Comments.Nodes) {
		if comment.ID != "" {
			k.lastComments.set(node.Number, comment.ID)
			break
		}
	}
}

func (k *known) learnPull(node *pullNode) {
	k.pulls.set(node.Number, node.ID)
	k.queues.set(node.Number, new(node.IsMergeQueueEnabled))
}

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
