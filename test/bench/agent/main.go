// Command agent is the benchmarks' agent: the puppet, in a program small enough
// to start at once. If it is told of a model, it first sends it one request.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/andon/andon/test/puppet"
)

func main() {
	if url := os.Getenv("ANTHROPIC_BASE_URL"); url != "" {
		if err := ask(url); err != nil {
			log.Fatal(err)
		}
	}
	puppet.Main()
}

func ask(url string) error {
	const body = `{"model": "claude-sonnet-5-5", "stream": true, "max_tokens": 100, "messages": [{"role": "user", "content": "Hello."}]}`
	request, err := http.NewRequest(http.MethodPost, url+"/v1/messages", strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("X-Api-Key", os.Getenv("ANTHROPIC_API_KEY"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
