package hub

type manifestsState struct{}

func manifestsFeature() feature { return feature{} }
