"""GPU code: what each nvcc can make, what a wheel holds, and where that runs."""
