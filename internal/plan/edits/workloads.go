package edits

// WorkloadSchema has the fields of a built-in workload that are worth editing. Of many others Kubernetes itself keeps
// something once they are removed, which would be held against the controller.
func WorkloadSchema(kind string) map[string]any {
	text := map[string]any{"type": "string"}
	container := record(map[string]any{"image": text}, "image")
	template := record(map[string]any{
		"metadata": record(map[string]any{"annotations": map[string]any{"type": "object", "additionalProperties": text}}),
		"spec":     record(map[string]any{"containers": map[string]any{"type": "array", "items": container}}, "containers"),
	}, "metadata", "spec")
	spec := map[string]any{"template": template}
	if kind != "DaemonSet" && kind != "Job" {
		spec["replicas"] = map[string]any{"type": "integer", "default": int64(1)}
	}
	return record(map[string]any{"spec": record(spec, "template")})
}

func record(properties map[string]any, required ...any) map[string]any {
	return map[string]any{"type": "object", "properties": properties, "required": required}
}
