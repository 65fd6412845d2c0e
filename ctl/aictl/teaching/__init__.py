"""The teaching platform's day-to-day work: tenants, users, jobs, images and models, through the Kubernetes API."""
