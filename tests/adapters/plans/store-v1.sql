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
INSERT INTO "stipula_plans" VALUES('febe1d741b49e5a9c31526728d8c5134a803adfc4c04c4f052673722ed85597e','drop','sha256:8d736e23d3106ef425c14e7d42fe2c19aeae9cc0b9adc629583c9244ed1f2e95','23c00950982447303bd03789a10524ba','{"rows":[1,2.5,null],"table":"gr\u00f6\u00dfe"}','{"table":"gr\u00f6\u00dfe"}',8.10575767563713550558e+09,'planned',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "stipula_plans" VALUES('9697c584269cf52ff06e7847799c83fbef0a45abbf0081fdd121cf11908a8947','rename','sha256:8d736e23d3106ef425c14e7d42fe2c19aeae9cc0b9adc629583c9244ed1f2e95','03a503e5b3c57efb3dd6b64f08045326','{"rows":[1,2.5,null],"table":"gr\u00f6\u00dfe"}','{"table":"gr\u00f6\u00dfe"}',8.10575767569994831088e+09,'planned',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "stipula_plans" VALUES('5dceaeceb6d8a49d3665594710ace68dfbc1800e2d663d7febb302b4dbee3d27','drop','sha256:8d736e23d3106ef425c14e7d42fe2c19aeae9cc0b9adc629583c9244ed1f2e95','89a961852a8b68000037d580f7b3a2af','{"rows":[1,2.5,null],"table":"gr\u00f6\u00dfe"}','{"table":"gr\u00f6\u00dfe"}',8.10575767570391559572e+09,'succeeded',1979002133350432299,1.7985576757246265412e+09,1.79855767572792983057e+09,'{"rows":3}','null');
INSERT INTO "stipula_plans" VALUES('5d28a90f4498a81461efbaf6f628a19d9778390bb5c81a393dd936181cc3d826','drop','sha256:8d736e23d3106ef425c14e7d42fe2c19aeae9cc0b9adc629583c9244ed1f2e95','99463022d1d849ba34b837b7c3ab5d09','{"rows":[1,2.5,null],"table":"gr\u00f6\u00dfe"}','{"table":"gr\u00f6\u00dfe"}',8.10575767570789337129e+09,'failed',1979002133350432299,1.7985576757319333553e+09,1.79855767573594164847e+09,'{"rows":1}','{"code":"TABLE_LOCKED","message":"The table is locked.","retryable":false,"details":{"by":"backup"},"remediation":[],"run_id":"99463022d1d849ba34b837b7c3ab5d09","recovery":{"safe_to_repeat_same_call":false,"retry_after_ms":null,"kind":"tool","tool_name":"plan_drop","arguments":{"table":"größe"}}}');
INSERT INTO "stipula_plans" VALUES('8b47045eb7b8ca42aa967f33ee1d014ba89f8d1ac207426b482d34b5c0d90935','drop','sha256:8d736e23d3106ef425c14e7d42fe2c19aeae9cc0b9adc629583c9244ed1f2e95','5fccec30dc112fb1db523209b979b8a2','{"rows":[1,2.5,null],"table":"gr\u00f6\u00dfe"}','{"table":"gr\u00f6\u00dfe"}',8.10575767571188926692e+09,'cancelled',1979002133350432299,1.79855767573634648323e+09,1.79855767573674082751e+09,'null','null');
INSERT INTO "stipula_plans" VALUES('d512d96ea31ab0b9bb9b66da70c4d675f7db657518f4b6c0cc6d5823e6da5509','drop','sha256:8d736e23d3106ef425c14e7d42fe2c19aeae9cc0b9adc629583c9244ed1f2e95','56c9869d83eafdd86d35314fc6026ba3','{"rows":[1,2.5,null],"table":"gr\u00f6\u00dfe"}','{"table":"gr\u00f6\u00dfe"}',8.10575767571588897721e+09,'running',1979002133350432299,1.79855767573705244066e+09,NULL,NULL,NULL);
INSERT INTO "stipula_plans" VALUES('fa64ea1e82e1206f828ab2a02917c7e92accb98e3b95881a1b4ad52b914b66e3','drop','sha256:8d736e23d3106ef425c14e7d42fe2c19aeae9cc0b9adc629583c9244ed1f2e95','7c38662068ca54983f88e44f6d68c3b1','{"rows":[1,2.5,null],"table":"gr\u00f6\u00dfe"}','{"table":"gr\u00f6\u00dfe"}',1.79855767571988701819e+09,'planned',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE stipula_schema (
	version INTEGER NOT NULL
);
INSERT INTO "stipula_schema" VALUES(1);
CREATE INDEX ix_stipula_plans_expires_at ON stipula_plans (expires_at);
COMMIT;
