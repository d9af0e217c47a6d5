package hub

type copilotState struct{}

func copilotFeature() feature { return feature{} }
