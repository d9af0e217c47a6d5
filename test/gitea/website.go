package gitea

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
)

// signIn is a person's browser, for what the API cannot do.
func (s *Server) signIn(login string) (*http.Client, error) {
	if _, err := s.Token(login); err != nil {
		return nil, err
	}
	jar, _ := cookiejar.New(nil) // it cannot fail
	browser := &http.Client{Jar: jar}
	_, err := pageOf(browser.PostForm(s.URL+"/user/login", url.Values{"user_name": {login}, "password": {password}}))
	return browser, err
}

func pageOf(response *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Request.URL, response.Status)
	}
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

// Reply fills in the form under a pull request's first line comment.
func (r *Repo) Reply(login string, pull int, body string) error {
	browser, err := r.signIn(login)
	if err != nil {
		return err
	}
	page, err := pageOf(browser.Get(fmt.Sprintf("%s/%s/pulls/%d", r.URL, r.FullName(), pull)))
	if err != nil {
		return err
	}
	form := regexp.MustCompile(`(?s)<form[^>]*action="([^"]*/files/reviews/comments)"(.*?)</form>`).FindStringSubmatch(page)
	if form == nil {
		return fmt.Errorf("#%d has no form to reply in", pull)
	}
	values := url.Values{"content": {body}}
	for _, input := range regexp.MustCompile(`<input type="hidden" name="(\w+)"(?: value="([^"]*)")?`).FindAllStringSubmatch(form[2], -1) {
		values.Set(input[1], input[2])
	}
	_, err = pageOf(browser.PostForm(r.URL+form[1], values))
	return err
}
