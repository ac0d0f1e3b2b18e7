package chaos

import "errors"

// WebhookDown makes the controller's webhooks unreachable from the API server.
const WebhookDown Type = "webhookDown"

var webhookDownFault = Definition{
	Type:    WebhookDown,
	Words:   always("webhooks down"),
	Trigger: func(Fault, string, string) string { return "Webhooks down" },
	Check: func(f Fault) error {
		if f.Match != (Match{}) {
			return errors.New("a webhookDown fault takes no match")
		}
		return takes()(f)
	},
	Arm: Wire.RefuseWebhookCalls,
}
