"""Starting jobs and fetching their results without the client."""

EDGES = b"source,target\na,b\nb,c\nc,a\nd,e\ne,f\nf,d\nc,d\n"


def start(http, path, content=b"", **query):
    """Start a job and wait for it, for ten minutes at most: a first run may compile."""
    response = http.post(f"/v1/experiment/{path}", content=content, params=query)
    job = response.json()
    for _ in range(10):
        if job.get("status") in ("queued", "running"):
            job = http.get(response.headers["location"], params={"wait": 60}).json()
    return job


def result(http, job, format="json"):
    return http.get(f"/v1/experiment/jobs/{job['id']}/result", params={"format": format})
