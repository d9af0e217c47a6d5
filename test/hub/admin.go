package hub

type adminState struct{}

func adminFeature() feature { return feature{} }
