package hub

import (
	"maps"
	"slices"
)

// feature is a part of GitHub that is simulated in a file of its own.
type feature struct {
	routes []restRoute
	// fields are GraphQL's, by "Type.field". Each is given the object that has it.
	fields map[string]resolver
}

type resolver func(v *view, of *object, a *args) any

func allFeatures() feature {
	all := feature{routes: restRoutes, fields: map[string]resolver{}}
	for _, f := range []feature{appsFeature(), manifestsFeature(), adminFeature(), projectsFeature(), pollingFeature(), cliFeature(), copilotFeature(), mentionsFeature()} {
		all.routes = slices.Concat(all.routes, f.routes)
		maps.Copy(all.fields, f.fields)
	}
	return all
}
