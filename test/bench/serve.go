package main

func serve(*bench) error { return nil }
