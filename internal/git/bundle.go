package git

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
)

// Bundle packs the tips, leaving out all that the bases have.
func (r Repo) Bundle(ctx context.Context, tips, bases []string) ([]byte, error) {
	args := []string{"bundle", "create", "--quiet", "-"}
	var create, remove strings.Builder
	for _, tip := range tips {
		ref := "refs/scratch/" + rand.Text()
		args = append(args, ref)
		fmt.Fprintf(&create, "create %s %s\n", ref, tip)
		fmt.Fprintf(&remove, "delete %s\n", ref)
	}
	for _, base := range bases {
		args = append(args, "^"+base)
	}
	if _, err := r.run(ctx, call{args: []string{"update-ref", "--stdin"}, stdin: strings.NewReader(create.String())}); err != nil {
		return nil, err
	}
	bundle, err := r.run(ctx, call{args: args})
	if err != nil {
		return nil, err
	}
	_, err = r.run(ctx, call{args: []string{"update-ref", "--stdin"}, stdin: strings.NewReader(remove.String())})
	return bundle, err
}

// Unbundle adds a bundle's objects to the repository.
func (r Repo) Unbundle(ctx context.Context, bundle []byte) error {
	_, err := r.run(ctx, call{args: []string{"bundle", "unbundle", "/dev/stdin"}, stdin: bytes.NewReader(bundle)})
	return err
}
