"""The name that warnings outside the catalogue still use."""

from framepath.findings import Finding

ResultWarning = Finding
