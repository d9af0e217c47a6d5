package secret

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"regexp"
	"strings"
)

// PrivateKey mends a private key as people paste it, and gives it in PEM. Its
// line breaks may be CRLF, spaces or a written \n, and the whole may be in
// quotes or in base64. No error repeats any of it.
func PrivateKey(pasted string) ([]byte, error) {
	tidy := strings.NewReplacer(`\\n`, "", `\n`, "", `\\r`, "", `\r`, "", "\n", "", "\r", "", "\t", "", " ", "", `"`, "", "'", "").Replace
	block := regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]*PRIVATE KEY)-----(.*?)-----END `)
	if decoded, err := base64.StdEncoding.DecodeString(tidy(pasted)); err == nil {
		pasted = string(decoded)
	}
	match := block.FindStringSubmatch(pasted)
	switch {
	case match == nil && (strings.Contains(pasted, "PUBLIC KEY") || strings.HasPrefix(pasted, "ssh-") || strings.HasPrefix(pasted, "ecdsa-")):
		return nil, errors.New("is a public key")
	case match == nil:
		return nil, errors.New("is not a whole private key, from -----BEGIN to -----END")
	case strings.Contains(match[0], "ENCRYPTED "), strings.Contains(match[2], ",ENCRYPTED"):
		return nil, errors.New("has a passphrase")
	}
	der, err := base64.StdEncoding.DecodeString(tidy(match[2]))
	if err != nil {
		return nil, errors.New("is damaged")
	}
	return pem.EncodeToMemory(&pem.Block{Type: match[1], Bytes: der}), nil
}
