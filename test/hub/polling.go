package hub

type pollingState struct{}

func pollingFeature() feature { return feature{} }
