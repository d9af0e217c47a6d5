package secret

import (
	"slices"
	"time"
)

// lingering is how long a credential is still looked for after its end, in case
// the clocks differ. Forgetting it keeps a server's scans from slowing.
const lingering = 6 * time.Hour

type passing struct {
	forms []string
	until time.Time
}

// Hold adds a credential that was made after the Scanner, and lasts for life.
func (s *Scanner) Hold(credential string, life time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.passing = slices.DeleteFunc(s.passing, func(p passing) bool { return now.After(p.until) })
	s.passing = append(s.passing, passing{formsOf([]string{credential}), now.Add(life + lingering)})
}

// Follow makes s know whatever other is given to Hold, before or after.
func (s *Scanner) Follow(other *Scanner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followed = append(s.followed, other)
}

func (s *Scanner) forms() []string { return slices.Concat(s.fixed(), s.passingForms()) }

func (s *Scanner) passingForms() (forms []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.passing {
		forms = append(forms, p.forms...)
	}
	for _, other := range s.followed {
		forms = append(forms, other.passingForms()...)
	}
	return forms
}
