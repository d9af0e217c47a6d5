package hub

type appsState struct{}

func appsFeature() feature { return feature{} }
