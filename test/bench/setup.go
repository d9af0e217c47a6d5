package main

func setup(*bench) error { return nil }
