package gitea

import (
	"fmt"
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
	keys := s.URL + "/user/settings/keys"
	browser, err := s.signIn(login)
	if err != nil {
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
