BEGIN TRANSACTION;
CREATE TABLE stipula_plans (
	token_hash TEXT NOT NULL,
	kind TEXT NOT NULL,
	plan_id TEXT NOT NULL,
	run_id TEXT NOT NULL,
	body TEXT NOT NULL,
	arguments TEXT NOT NULL,
	expires_at DOUBLE NOT NULL,
	status TEXT DEFAULT 'planned' NOT NULL,
	owner BIGINT,
	started_at DOUBLE,
	finished_at DOUBLE,
	outcome TEXT,
	error TEXT,
	PRIMARY KEY (token_hash),
	UNIQUE (run_id)
);
INSERT INTO "stipula_plans" VALUES('f839161355091fcd9e33f571e0b11c60217a5009f9973e769c13d7858db162cc','drop','sha256:b261e6a3dbf5b58dc222587a494f8b17c7db6e9e0499dea8679edd2332563fda','4a86bfc3bdc722d3d5d0ad13b5073171','{"table":"orders"}','{"table":"orders"}',8.10541936688231086718e+09,'succeeded',5008585112310600080,1.79821936690085864068e+09,1.79821936690161085121e+09,'{"rows":3}','null');
INSERT INTO "stipula_plans" VALUES('febe1d741b49e5a9c31526728d8c5134a803adfc4c04c4f052673722ed85597e','drop','sha256:b261e6a3dbf5b58dc222587a494f8b17c7db6e9e0499dea8679edd2332563fda','9e6e392ca11c457a3b141abef23c692b','{"table":"orders"}','{"table":"orders"}',8.10541936689953517944e+09,'planned',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE stipula_schema (
	version INTEGER NOT NULL
);
INSERT INTO "stipula_schema" VALUES(1);
CREATE INDEX ix_stipula_plans_expires_at ON stipula_plans (expires_at);
COMMIT;
