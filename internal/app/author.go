package app

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/secret"
)

const unverifiedNotice = "Commits are signed under Andon's own address, so the forge will not show them as verified. " +
	`Set ANDON_COMMIT_AUTHOR (the commit_author input) to the "Name <email>" of the account that has the key.`

// commitAuthor is Andon unless someone is named: nobody's address is guessed at.
func commitAuthor(environ Environ) (author git.Author, err error) {
	if given := environ.Get("ANDON_COMMIT_AUTHOR"); given != "" {
		// net/mail would refuse the brackets in a bot's name and address.
		match := regexp.MustCompile(`^([^<>\r\n]*[\pL\pN][^<>\r\n]*)<([^<>\s@]+@[^<>\s@]+)>$`).FindStringSubmatch(given)
		if match == nil {
			return author, Usage(errors.New(`ANDON_COMMIT_AUTHOR (the commit_author input) is not a name and an address; write it as "Name <email>"`))
		}
		author.Name, author.Email = strings.Trim(match[1], "\" \t"), match[2]
	}
	if pasted := environ.Get("ANDON_SSH_SIGNING_KEY"); pasted != "" {
		if author.Key, err = signingKey(pasted); err != nil {
			return author, Usage(fmt.Errorf(`ANDON_SSH_SIGNING_KEY (the ssh_signing_key input) %w; set it to the contents of a private key from ssh-keygen -t ed25519 -N ""`, err))
		}
	}
	return author, nil
}

func signingKey(pasted string) (ssh.Signer, error) {
	mended, err := secret.PrivateKey(pasted)
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey(mended)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, errors.New("has a passphrase")
	} else if err != nil {
		return nil, errors.New("is damaged, or is not an Ed25519, ECDSA or RSA key")
	}
	return key, nil
}
