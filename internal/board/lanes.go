package board

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/text"
)

// A lane shows this many cards beside the others, and all when it is alone.
const (
	maxInHand = 30
	maxDone   = 10
)

// filter is the query string of the board.
type filter struct{ Query, Repo, Lane string }

// Narrows reports whether it leaves any items out of their lanes.
func (f filter) Narrows() bool { return f.Query != "" || f.Repo != "" }

// In is the address of the same filter on one lane, or with "" on all.
func (f filter) In(lane string) string {
	values := url.Values{}
	for name, value := range map[string]string{"q": f.Query, "repo": f.Repo, "lane": lane} {
		if value != "" {
			values.Set(name, value)
		}
	}
	return (&url.URL{Path: "/", RawQuery: values.Encode()}).String()
}

// matches reports whether a card has every word. "#7" is that number alone.
func (c card) matches(words []string) bool {
	if len(words) == 0 {
		return true
	}
	issue, pull := "#"+strconv.Itoa(c.Issue), "#"+strconv.Itoa(c.PR)
	all := strings.ToLower(strings.Join([]string{c.Repo.Name + issue, text.Line(c.Title, maxLine), string(c.State), string(c.Route), c.Why}, " "))
	return !slices.ContainsFunc(words, func(word string) bool {
		if strings.HasPrefix(word, "#") && len(word) > 1 {
			return word != issue && word != pull
		}
		return !strings.Contains(all, word)
	})
}

type lane struct {
	Name flow.Lane
	Tone Tone
	// Empty is what to say when there are no cards.
	Empty string
	Cards []card
	// Items includes those that there is no room for.
	Items int
}

type lanesPage struct {
	frame
	Filter filter
	Lanes  []lane
	// Shown is the lamp for what the filter lets through, and Longest the item
	// there that has waited on a person the longest.
	Shown   tower
	Longest time.Time
	// Items counts what is served, and Matches what the filter lets through.
	Items, Matches int
	// Faulty repositories failed at the latest look. Unread have had none yet.
	Faulty []Repo
	Unread int
}

func (b board) lanes(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	page := lanesPage{
		frame:  b.frame(),
		Filter: filter{Query: text.Line(query.Get("q"), maxLine), Repo: query.Get("repo"), Lane: query.Get("lane")},
		Lanes: []lane{
			{Name: flow.LaneYourTurn, Tone: toneCalling, Empty: "Nothing needs you. Questions, approvals and failures come here."},
			{Name: flow.LaneBuilding, Tone: toneRunning, Empty: "No agent is at work."},
			{Name: flow.LaneWaiting, Tone: toneWaiting, Empty: "Nothing waits on CI, a limit or a free worker."},
			{Name: flow.LaneDone, Tone: toneOff, Empty: "Nothing has finished yet."},
		},
	}
	page.Title = "Board"
	page.deal()
	if at := slices.IndexFunc(page.Lanes, func(l lane) bool { return laneID(l.Name) == page.Filter.Lane }); at >= 0 {
		page.Lanes = page.Lanes[at : at+1]
	} else {
		page.Filter.Lane = ""
	}
	for i := range page.Lanes {
		page.Lanes[i].arrange(page.Filter.Lane != "")
	}
	show(w, b, http.StatusOK, "lanes.html", page)
}

// deal puts each item that passes the filter in its lane.
func (p *lanesPage) deal() {
	words := strings.Fields(strings.ToLower(p.Filter.Query))
	for r := range p.Repos {
		repo := &p.Repos[r]
		p.Items += len(repo.Items)
		switch {
		case p.Filter.Repo != "" && p.Filter.Repo != repo.Name:
			continue
		case repo.Fault != "":
			p.Faulty = append(p.Faulty, *repo)
		case repo.LookedAt.IsZero():
			p.Unread++
		}
		for i := range repo.Items {
			c := card{&repo.Items[i], repo}
			name := c.Lane()
			at := slices.IndexFunc(p.Lanes, func(l lane) bool { return l.Name == name })
			if at < 0 || !c.matches(words) {
				continue
			}
			p.Lanes[at].Cards = append(p.Lanes[at].Cards, c)
			p.Matches++
			p.Shown.add(c.Tone())
			if moved := c.Moved(); name == flow.LaneYourTurn && !moved.IsZero() && (p.Longest.IsZero() || moved.Before(p.Longest)) {
				p.Longest = moved
			}
		}
	}
}

// arrange puts first what has stopped, and then what has waited the longest.
// Cards that are moving keep their places, and the latest to finish leads.
func (l *lane) arrange(alone bool) {
	type placed struct {
		card
		rank int
		at   int64
	}
	order := make([]placed, len(l.Cards))
	for i, c := range l.Cards {
		order[i] = placed{card: c, rank: 1, at: c.Began().Unix()}
		switch l.Name {
		case flow.LaneDone:
			order[i].at = -c.Moved().Unix()
		case flow.LaneYourTurn:
			order[i].at = c.Moved().Unix()
			if c.Tone() == toneStopped {
				order[i].rank = 0
			}
		}
	}
	slices.SortFunc(order, func(a, b placed) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.at, b.at), cmp.Compare(a.Repo.Name, b.Repo.Name), cmp.Compare(a.Issue, b.Issue))
	})
	for i, p := range order {
		l.Cards[i] = p.card
	}
	l.Items = len(l.Cards)
	switch {
	case alone:
	case l.Name == flow.LaneDone:
		l.Cards = l.Cards[:min(l.Items, maxDone)]
	default:
		l.Cards = l.Cards[:min(l.Items, maxInHand)]
	}
}
