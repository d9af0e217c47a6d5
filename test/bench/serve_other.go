//go:build !linux

package main

func highWaterMark(int) (int, error) { return 0, nil }
