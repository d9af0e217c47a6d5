package gitea

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"

	sdk "code.gitea.io/sdk/gitea"
)

// AddSigningKey gives a person an SSH key, and proves on the website that they
// hold it: Gitea checks commits against no other, and its API cannot do this.
func (s *Server) AddSigningKey(login, public string, sign func(challenge string) ([]byte, error)) error {
	client, err := s.As(login)
	if err != nil {
		return err
	}
	key, _, err := client.CreatePublicKey(sdk.CreateKeyOption{Title: "signing", Key: public})
	if err != nil {
		return err
	}
	jar, _ := cookiejar.New(nil) // it cannot fail
	browser, keys := &http.Client{Jar: jar}, s.URL+"/user/settings/keys"
	if _, err := pageOf(browser.PostForm(s.URL+"/user/login", url.Values{"user_name": {login}, "password": {password}})); err != nil {
		return err
	}
	page, err := pageOf(browser.Get(keys + "?verify_ssh=" + url.QueryEscape(key.Fingerprint)))
	if err != nil {
		return err
	}
	form := regexp.MustCompile(`(?s)name="_csrf" value="([^"]+)".*value="([0-9a-f]{64})"`).FindStringSubmatch(page)
	if form == nil {
		return fmt.Errorf("%s has no form to verify the key", keys)
	}
	signature, err := sign(form[2])
	if err != nil {
		return err
	}
	_, err = pageOf(browser.PostForm(keys, url.Values{
		"_csrf": {form[1]}, "type": {"verify_ssh"}, "title": {"none"}, "content": {public}, "fingerprint": {key.Fingerprint}, "signature": {string(signature)},
	}))
	return err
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
