-- A data directory of version 1, left with two jobs unfinished. Its token is version-1.
BEGIN TRANSACTION;
CREATE TABLE experiments (key TEXT PRIMARY KEY, last_used REAL NOT NULL, last_id INTEGER NOT NULL);
INSERT INTO "experiments" VALUES('12ddae32c9fd0c6969e03269ae104247c6a2a7efb4d4b37586aac8a6c76ec625',1700000000.0,10);
CREATE TABLE jobs (
    experiment TEXT NOT NULL REFERENCES experiments ON DELETE CASCADE,
    id INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (experiment, id)
);
INSERT INTO "jobs" VALUES('12ddae32c9fd0c6969e03269ae104247c6a2a7efb4d4b37586aac8a6c76ec625',1,'{"id":1,"kind":"upload","name":"upload","inputs":[],"options":{"format":"npz"},"status":"done","progress":null,"summary":{"n_nodes":6,"n_edges":7,"directed":false,"weighted":true,"notes":[],"edge_attributes":["weight"],"node_attributes":[]},"error":null,"size":1510,"restarts":0}');
INSERT INTO "jobs" VALUES('12ddae32c9fd0c6969e03269ae104247c6a2a7efb4d4b37586aac8a6c76ec625',2,'{"id":2,"kind":"run","name":"leiden","inputs":[1],"options":{},"status":"done","progress":null,"summary":{"n_communities":2,"parameters":{"initial_membership":null,"weight":"weight","resolution":1.0,"seed":0,"n_iterations":2,"n_communities":null,"min_size":null,"max_size":null,"fixed":null,"effort":"default","time_limit":null},"notes":[]},"error":null,"size":1792,"restarts":0}');
INSERT INTO "jobs" VALUES('12ddae32c9fd0c6969e03269ae104247c6a2a7efb4d4b37586aac8a6c76ec625',3,'{"id":3,"kind":"run","name":"hierarchical_link_community","inputs":[1],"options":{},"status":"done","progress":null,"summary":{"n_communities":3,"parameters":{"weight":"weight"},"notes":[]},"error":null,"size":2794,"restarts":0}');
INSERT INTO "jobs" VALUES('12ddae32c9fd0c6969e03269ae104247c6a2a7efb4d4b37586aac8a6c76ec625',4,'{"id":4,"kind":"run","name":"frc_fgsn","inputs":[1],"options":{},"status":"done","progress":null,"summary":{"n_communities":2,"parameters":{"theta":1.0,"eps":0.5,"r":1},"notes":["frc_fgsn has no weighted form, so weights were ignored."]},"error":null,"size":934,"restarts":0}');
INSERT INTO "jobs" VALUES('12ddae32c9fd0c6969e03269ae104247c6a2a7efb4d4b37586aac8a6c76ec625',5,'{"id":5,"kind":"evaluation","name":"","inputs":[1,2],"options":{},"status":"done","progress":null,"summary":{"version":1,"scores":{"newman_girvan_modularity":{"score":0.42307692307692313,"better":"higher","min":null,"max":null,"std":null}},"left_out":{},"notes":[]},"error":null,"size":1079,"restarts":0}');
INSERT INTO "jobs" VALUES('12ddae32c9fd0c6969e03269ae104247c6a2a7efb4d4b37586aac8a6c76ec625',6,'{"id":6,"kind":"comparison","name":"","inputs":[1,2,1,2],"options":{},"status":"done","progress":null,"summary":{"version":1,"scores":{"adjusted_rand_index":{"score":1.0,"better":"higher","std":null}},"left_out":{},"notes":[]},"error":null,"size":2291,"restarts":0}');
INSERT INTO "jobs" VALUES('12ddae32c9fd0c6969e03269ae104247c6a2a7efb4d4b37586aac8a6c76ec625',7,'{"id":7,"kind":"score","name":"size","inputs":[1,2],"options":{},"status":"done","progress":null,"summary":{"min":3,"max":3,"score":3.0,"std":0.0},"error":null,"size":388,"restarts":0}');
INSERT INTO "jobs" VALUES('12ddae32c9fd0c6969e03269ae104247c6a2a7efb4d4b37586aac8a6c76ec625',8,'{"id":8,"kind":"run","name":"leiden","inputs":[1],"options":{},"status":"queued","progress":null,"summary":null,"error":null,"size":11,"restarts":0}');
INSERT INTO "jobs" VALUES('12ddae32c9fd0c6969e03269ae104247c6a2a7efb4d4b37586aac8a6c76ec625',9,'{"id":9,"kind":"run","name":"leiden","inputs":[1],"options":{},"status":"failed","progress":null,"summary":null,"error":{"type":"InputError","message":"The edges have no attribute ''cost'' to use as weights; they have ''weight''."},"size":0,"restarts":0}');
INSERT INTO "jobs" VALUES('12ddae32c9fd0c6969e03269ae104247c6a2a7efb4d4b37586aac8a6c76ec625',10,'{"id":10,"kind":"run","name":"leiden","inputs":[1],"options":{},"status":"queued","progress":null,"summary":null,"error":null,"size":11,"restarts":3}');
COMMIT;
PRAGMA user_version = 1;
