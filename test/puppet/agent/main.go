// Agent is the scripted agent as a program of its own, which starts far sooner
// than a test binary does.
package main

import "github.com/andon/andon/test/puppet"

func main() { puppet.Main() }
