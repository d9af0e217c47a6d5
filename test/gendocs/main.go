// Command gendocs writes the configuration reference and its JSON Schema from
// the configuration struct.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/andon/andon/test/tools"
)

func main() {
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for path, content := range files {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate is the content of each file, by path.
func generate() (map[string]string, error) {
	schema, err := schemaFile()
	docs := filepath.Join(tools.Root(), "docs")
	return map[string]string{
		filepath.Join(docs, "configuration.md"):   reference(),
		filepath.Join(docs, "config.schema.json"): schema,
	}, err
}
