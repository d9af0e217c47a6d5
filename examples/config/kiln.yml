# Kiln's flow. Every issue gets a spec. A person approves it, and the rest is automatic.
routes: {quick: [spec], medium: [spec], large: [spec]}
gates: {spec: approve, implementation: auto}
