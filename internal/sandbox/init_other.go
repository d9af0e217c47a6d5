//go:build !linux

package sandbox

// Init must be the first call in main and TestMain. It does nothing here, where
// there is no sandbox.
func Init() {}
