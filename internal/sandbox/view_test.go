package sandbox

import (
	"os"
	"strings"
	"testing"
)

func TestPrivateFilesAreOutOfReach(t *testing.T) {
	w := newWorld(t, true)
	commands := w.write("runner/_temp/_runner_file_commands/set_env", "made-up")
	w.setenv("RUNNER_TEMP="+w.root+"/runner/_temp", "GITHUB_ENV="+commands, "PWD="+w.root+"/home/project")
	w.write("home/project/.git/objects/pack", "borrowed")
	w.write("home/data/fixture", " configured")
	w.place.Read = []string{w.home + "/project/.git/objects"}
	w.cfg.Read = []string{"~/data", w.root + "/missing"}

	w.prints("cat "+w.home+"/project/.git/objects/pack "+w.home+"/data/fixture", "borrowed configured")
	w.cannotRead(commands, w.write("home/.ssh/id_ed25519", "made-up"), w.write("home/project/.git/config", "made-up"),
		w.write("home/project/.env", "made-up"), w.write("work/other-checkout/file", "made-up"))
	w.prints(`for p in /run /var/run /var/lib /root /sys /etc/shadow /etc/ssh /etc/ssl/private /etc/sudoers /etc/environment /etc/gitconfig /etc/npmrc /etc/pip.conf; do
		test -e $p && echo $p; done; ls /usr/src 2>/dev/null; whoami`, userName)
}

func TestOnlyCheckoutAndCacheKeepWrites(t *testing.T) {
	w := newWorld(t, true)
	shared := w.write("shared/file", "before")
	w.place.Read = []string{w.root + "/shared"}
	w.prints(`echo 1 > here && echo 2 > ../cache/there && echo 3 > ~/private && echo 4 > /tmp/private
		{ echo after > `+shared+`; touch `+w.root+`/shared/new ../beside; } 2>/dev/null
		for p in / /usr /usr/bin /etc /etc/passwd `+initPath+` /proc/sys/kernel/core_pattern; do test -w $p && echo $p; done
		grep -e CapEff -e NoNewPrivs /proc/self/status`, "CapEff:\t0000000000000000\nNoNewPrivs:\t1")

	w.prints("cat here ../cache/there "+shared+" ~/private /tmp/private 2>/dev/null", "1\n2\nbefore")
	if exists(w.root+"/work/beside") || exists(w.root+"/shared/new") || exists(w.home+"/private") {
		t.Error("a write reached the host")
	}
}

func TestReadOnlyCheckout(t *testing.T) {
	w := newWorld(t, true)
	w.write("work/checkout/file", "before")
	got, _ := w.shell(Command{ReadOnly: true}, "{ echo after > file; touch new; rm file; } 2>/dev/null; ls; cat file; echo ' cached' > ../cache/x; cat ../cache/x")
	if got != "file\nbefore cached" {
		t.Errorf("got %q", got)
	}
}

func TestACheckoutInSharedMemoryShowsNothingBesideIt(t *testing.T) {
	t.Setenv("TMPDIR", "/dev/shm")
	w := newWorld(t, true)
	w.cfg.Read = []string{"/dev", "/dev/shm"}
	w.write("work/checkout/file", "found")
	w.prints("cat file 2>/dev/null", "found")
	w.cannotRead(w.write("private", "secret"))
}

func TestFoldersReachedThroughLinks(t *testing.T) {
	w := newWorld(t, true)
	w.write("work/checkout/file", "found")
	alias := w.link("alias", "work")
	w.place = Place{Dir: alias + "/checkout", Cache: alias + "/cache"}
	w.prints("cp "+alias+"/checkout/file "+alias+"/cache && cat ../cache/file", "found")
}

func TestLinksLeftByACommandShowNothing(t *testing.T) {
	w := newWorld(t, true)
	secret := w.write("home/private/run", "#!/bin/sh\necho made-up")
	w.place.Read = []string{w.link("work/checkout/objects", w.home+"/private"), w.link("work/cache/objects", w.home+"/private")}
	w.cannotRead(secret, w.place.Dir+"/objects/run")

	w.link("work/checkout/agent", secret)
	if _, err := w.run(t.Context(), Command{Argv: []string{"./agent"}}); err == nil || !strings.Contains(err.Error(), "not visible") {
		t.Errorf("got %v", err)
	}
}

// beside is a program that needs a file from around itself, as toolchains do.
func beside(path string) string {
	return "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/" + path + "\""
}

func TestToolchainsUnderHomeWork(t *testing.T) {
	w := newWorld(t, true)
	w.write("home/sdk/go1/bin/go", beside("../pkg/tool/compile"))
	w.write("home/sdk/go1/pkg/tool/compile", "go ")
	w.write("home/.nvm/.git/HEAD", "a clone")
	w.write("home/.nvm/versions/node/v22/bin/node", beside("../lib/node_modules/npm"))
	w.write("home/.nvm/versions/node/v22/lib/node_modules/npm", "node ")
	w.write("home/.pyenv/.git/HEAD", "a clone")
	w.write("home/.pyenv/shims/python", "#!/bin/sh\ncat $PYENV_ROOT/versions/3/os.py")
	w.write("home/.pyenv/versions/3/os.py", "python ")
	w.write("home/.cargo/bin/rustup", "#!/bin/sh\ncat $RUSTUP_HOME/toolchains/stable")
	w.link("home/.cargo/bin/cargo", "rustup")
	w.write("home/.rustup/toolchains/stable", "cargo ")
	w.write("home/.asdf/shims/ruby", "#!/bin/sh\ncat $ASDF_DATA_DIR/installs/$(cat ~/.tool-versions)")
	w.write("home/.tool-versions", "ruby")
	w.write("home/.asdf/installs/ruby", "ruby ")
	w.write("home/.local/share/mise/installs/zig/1/zig", beside("std"))
	w.write("home/.local/share/mise/installs/zig/1/std", "zig ")
	w.write("home/.local/pipx/venvs/ruff/pyvenv.cfg", "")
	w.link("home/.local/pipx/venvs/ruff/bin/python", w.write("pythons/3/bin/python3", beside("../lib/python3.13/os.py")))
	w.write("pythons/3/lib/python3.13/os.py", "ruff ")
	w.link("home/.local/bin/ruff", w.write("home/.local/pipx/venvs/ruff/bin/ruff", "#!/bin/sh\nexec "+w.home+"/.local/pipx/venvs/ruff/bin/python"))
	w.write("toolcache/java/21/x64/bin/java", beside("../conf"))
	w.write("toolcache/java/21/x64/conf", "java")
	w.setenv("RUNNER_TOOL_CACHE=" + w.root + "/toolcache")
	path := []string{w.root + "/toolcache/java/21/x64/bin"}
	for dir := range strings.FieldsSeq("sdk/go1/bin .nvm/versions/node/v22/bin .pyenv/shims .cargo/bin .asdf/shims .local/share/mise/installs/zig/1 .local/bin") {
		path = append(path, w.home+"/"+dir)
	}
	w.setPath(path...)

	secrets := []string{
		w.write("home/.cargo/credentials.toml", "made-up"), w.write("home/.local/share/keyrings/login", "made-up"),
		w.write("home/.npmrc", "made-up"), w.write("home/.nvm/versions/node/v22/etc/npmrc", "made-up"), w.write("home/sdk/notes", "made-up"),
	}
	w.prints("go; node; python; cargo; ruby; zig; ruff; java", "go node python cargo ruby zig ruff java")
	w.cannotRead(secrets...)
}

func TestPathEntriesNeverShowTheirParents(t *testing.T) {
	w := newWorld(t, true)
	w.write("home/bin/mine", "#!/bin/sh\necho mine")
	// Each parent looks like an installation of Node.
	for _, dir := range []string{"home", "home/.local", "project"} {
		w.write(dir+"/lib/node_modules/x", "")
		must(t, os.MkdirAll(w.root+"/"+dir+"/bin", 0o755))
	}
	script := w.write("project/bin/deploy", "#!/bin/sh\necho made-up")
	w.link("home/bin/deploy", script)
	w.link("home/bin/key", w.write("home/.ssh/key", "made-up"))
	w.link("home/bin/folder", w.home+"/.ssh")
	w.write("work/checkout/planted", "#!/bin/sh\necho planted")
	w.setPath(".", "", "/", "/tmp", w.root, w.home, w.home+"/bin", w.home+"/.local/bin", w.home+"/Documents", w.root+"/project/bin", w.root+"/project", w.root+"/tools/bin")
	w.write("tools/bin/tool", "#!/bin/sh\necho tool")
	secrets := []string{
		script, w.home + "/.ssh/key", w.write("home/.netrc", "made-up"), w.write("home/Documents/letter", "made-up"), w.write("home/.local/state", "made-up"),
		w.write("project/.git/config", "made-up"), w.write("project/.env", "made-up"), w.write("tools/notes", "made-up"),
	}
	w.prints("mine; tool; planted 2>/dev/null", "mine\ntool")
	w.cannotRead(secrets...)
}

func TestHomeInsideAToolchainStaysHidden(t *testing.T) {
	w := newWorld(t, true)
	w.setenv("GOROOT="+w.root, "PYENV_ROOT="+w.root, "RUSTUP_HOME="+w.home)
	w.write("pkg/tool/compile", "")
	w.write("bin/go", "#!/bin/sh\n")
	w.cannotRead(w.write("home/.netrc", "made-up"))
}

func TestTheProgramItselfIsVisible(t *testing.T) {
	w := newWorld(t, true)
	w.write("project/.git/config", "made-up")
	w.write("project/node_modules/dependency/index.js", "agent ran")
	w.write("project/node_modules/agent/cli", beside("../dependency/index.js")+"; cat "+w.root+"/project/.git/config 2>/dev/null")
	w.link("project/node_modules/.bin/agent", "../agent/cli")
	w.setPath(w.root + "/project/node_modules/.bin")
	var output strings.Builder
	_, err := w.run(t.Context(), Command{Argv: []string{"agent"}, Stdout: &output, Stderr: &output})
	if err != nil || output.String() != "agent ran" {
		t.Errorf("got %q, %v", output.String(), err)
	}
}

func TestPrivateFolderInsideASystemFolderIsHidden(t *testing.T) {
	w := newWorld(t, true)
	// Any folder under /usr can play the part of a container's workspace.
	w.setenv("GITHUB_WORKSPACE=/usr/libexec")
	w.prints("touch /usr/libexec/new 2>/dev/null; ls -A /usr/libexec; echo end", "end")
}
