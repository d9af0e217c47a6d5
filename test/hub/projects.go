package hub

type projectsState struct{}

func projectsFeature() feature { return feature{} }
