package main

func engines(*bench) error { return nil }
