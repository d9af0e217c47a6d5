package git

import (
	"bytes"
	"crypto/rand"
	"crypto/sha512"
	"encoding/pem"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Author is who makes commits. The zero value is Andon, who does not sign.
type Author struct {
	Name, Email string
	// Key, if set, signs in this process: git's own signing would need it in a file.
	Key ssh.Signer
}

// SetAuthor says who makes the commits from now on. Call it before any other method.
func (r *Repo) SetAuthor(author Author) { r.author = author }

func (a Author) identity() (name, email string) {
	if a.Email == "" {
		return authorName, authorEmail
	}
	return a.Name, a.Email
}

// signature is the header that signs a commit, if the author has a key.
func (r Repo) signature(commit string) (string, error) {
	if r.author.Key == nil {
		return "", nil
	}
	signature, err := sshSignature(r.author.Key, []byte(commit))
	if err != nil {
		return "", fmt.Errorf("sign a commit: %w", err)
	}
	field := "gpgsig"
	if r.ObjectFormat == "sha256" {
		field = "gpgsig-sha256"
	}
	return field + " " + strings.ReplaceAll(signature, "\n", "\n ") + "\n", nil
}

// sshSignature is what ssh-keygen -Y sign -n git prints, as OpenSSH's
// PROTOCOL.sshsig lays it out.
func sshSignature(key ssh.Signer, message []byte) (string, error) {
	const magic, namespace, hash = "SSHSIG", "git", "sha512"
	digest := sha512.Sum512(message)
	data := append([]byte(magic), ssh.Marshal(struct{ Namespace, Reserved, Hash, Digest string }{namespace, "", hash, string(digest[:])})...)
	var signature *ssh.Signature
	var err error
	// An RSA key's default is SHA-1, which the format forbids.
	if rsa, ok := key.(ssh.AlgorithmSigner); ok && key.PublicKey().Type() == ssh.KeyAlgoRSA {
		signature, err = rsa.SignWithAlgorithm(rand.Reader, data, ssh.KeyAlgoRSASHA512)
	} else {
		signature, err = key.Sign(rand.Reader, data)
	}
	if err != nil {
		return "", err
	}
	blob := append([]byte(magic), ssh.Marshal(struct {
		Version                   uint32
		PublicKey                 []byte
		Namespace, Reserved, Hash string
		Signature                 []byte
	}{1, key.PublicKey().Marshal(), namespace, "", hash, ssh.Marshal(signature)})...)
	return string(bytes.TrimSpace(pem.EncodeToMemory(&pem.Block{Type: "SSH SIGNATURE", Bytes: blob}))), nil
}
