package hub

type cliState struct{}

func cliFeature() feature { return feature{} }
