package workspace

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const (
	scratchPrefix = "andon-"
	// manyFiles take long enough to remove that nobody should wait for it.
	manyFiles = 2000
)

// Remove deletes a folder, even if a program left parts of it read-only.
func Remove(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

// Discard is Remove without the wait. A large folder is moved into bin, on the same
// disk, and left to a process that may outlast Andon.
func Discard(path, bin string) {
	if !isLarge(path) {
		Remove(path)
		return
	}
	aside, err := os.MkdirTemp(bin, scratchPrefix)
	if err != nil || os.Rename(path, filepath.Join(aside, "old")) != nil {
		Remove(path)
		Remove(aside)
		return
	}
	remover := exec.Command("/bin/sh", "-c", `rm -rf "$0" || { chmod -R u+rwX "$0"; rm -rf "$0"; }`, aside)
	remover.Env, remover.SysProcAttr = []string{"PATH=" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setsid: true}
	if remover.Start() != nil {
		Remove(aside)
		return
	}
	_ = syscall.Setpriority(syscall.PRIO_PGRP, remover.Process.Pid, 19)
	go func() { _ = remover.Wait() }()
}

func isLarge(path string) bool {
	seen := 0
	_ = filepath.WalkDir(path, func(string, fs.DirEntry, error) error {
		if seen++; seen > manyFiles {
			return fs.SkipAll
		}
		return nil
	})
	return seen > manyFiles
}
