package main

func healthAndProject(*bench) error { return nil }
