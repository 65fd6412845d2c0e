"""Stand-ins for a server's hardware and its vendors' programs. They run on lab hosts, and import nothing of aictl's."""
