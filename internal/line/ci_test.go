package line

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestFindCI(t *testing.T) {
	const job = "\njobs: {a: {steps: [{run: make}]}}"
	padding := strings.Repeat("\n# a line", 10_000)
	for _, test := range []struct {
		file, content   string
		configured, own bool
	}{
		{".github/workflows/ci.yml", "on: pull_request" + job, true, false},
		{".github/workflows/ci.yml", "on: [push]" + job, true, false},
		{".github/workflows/ci.yaml", "on:\n  push:\n  schedule: [{cron: '0 0 * * *'}]" + job, true, false},
		{".github/workflows/ci.yml", "on:\n  pull_request:\n    paths: [src/**]" + job, true, false},
		{".github/workflows/ci.yml", "on: [unclosed", true, false},
		{".github/workflows/deploy.yml", "on: {push: {branches: [main]}}" + job, false, false},
		{".github/workflows/nightly.yml", "on:\n  push: {branches: [main]}\n  schedule: [{cron: '0 0 * * *'}]" + job, false, false},
		{".github/workflows/release.yml", "on: {push: {tags: ['v*']}}" + job, false, false},
		{".github/workflows/greet.yml", "on: {pull_request: {types: [closed]}}" + job, false, false},
		{".github/workflows/bot.yml", "on: pull_request\njobs: {a: {steps: [{uses: acme/andon@v1}]}}", false, true},
		{".github/workflows/all.yml", "on: pull_request\njobs: {a: {steps: [{uses: acme/andon@v1}]}, b: {steps: [{run: make}]}}", true, false},
		{".github/workflows/bot.yml", "on: pull_request\njobs: {a: {steps: [{uses: acme/fork@v1, id: andon}]}}", false, true},
		{".github/workflows/andon-tests.yml", "on: pull_request" + job, true, false},
		{".github/workflows/release.yml", "\ufeffon: {push: {branches: ['release/**']}}" + job, false, false},
		{".github/workflows/ci.yml", "on: {push: {branches: ['andon/*/*']}}" + job, true, false},
		{".github/workflows/long.yml", "on: {push: {tags: ['v*']}}" + job + padding, false, false},
		{".github/workflows/long.yml", "name: Sorted" + job + padding + "\non: push", true, false},
		{".circleci/config.yml", "version: 2", true, false},
		{"README.md", "on: push", false, false},
	} {
		ci, err := findCI(fstest.MapFS{test.file: {Data: []byte(test.content)}})
		if err != nil || ci.Configured != test.configured || (len(ci.Own) > 0) != test.own {
			t.Errorf("%s %.80q: got %+v, %v", test.file, test.content, ci, err)
		}
	}
}
