package stage

import "testing"

func TestASkillsPurposeAsPeopleWriteIt(t *testing.T) {
	const want = "Use when: a table changes."
	for _, source := range []string{
		"---\nname: db\ndescription: Use when: a table changes.\nlicense: MIT\n---\n# Other",
		"---\r\ndescription: \"Use when: a table changes.\"\r\n---\r\nOther",
		"---\ndescription: >-\n  Use when:\n\n  a table changes.\nmetadata:\n  description: other\n---\nOther",
		"---\ndescription:\n\tUse when: a table\n\tchanges.  \ndisable-model-invocation: false\n---\n",
		"---\nname: db\n---\n\n# Use when: a table changes.\nOther",
		"Use when: a table changes.\n\ndescription: other",
	} {
		if got := skillPurpose(source); got != want {
			t.Errorf("%q gives %q", source, got)
		}
	}
	if got := skillPurpose("---\ndescription: Deploys.\ndisable-model-invocation: true\n---\nOther"); got != "" {
		t.Errorf("a skill for people gives %q", got)
	}
}
