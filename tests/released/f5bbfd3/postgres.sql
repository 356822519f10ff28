--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: _sqlx_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);


--
-- Name: app; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.app (
    singleton bigint NOT NULL,
    id bigint NOT NULL,
    private_key text NOT NULL,
    webhook_secret text NOT NULL,
    CONSTRAINT app_singleton_check CHECK ((singleton = 1))
);


--
-- Name: deliveries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.deliveries (
    guid text NOT NULL,
    received_at bigint NOT NULL
);


--
-- Name: dismissals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.dismissals (
    installation bigint NOT NULL,
    repository bigint NOT NULL,
    pull bigint NOT NULL,
    rule text NOT NULL,
    finding text NOT NULL,
    author text NOT NULL,
    reason text NOT NULL,
    updated_at bigint NOT NULL
);


--
-- Name: installations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.installations (
    id bigint NOT NULL,
    served_at bigint DEFAULT 0 NOT NULL,
    paused_until bigint DEFAULT 0 NOT NULL
);


--
-- Name: jobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.jobs (
    id text NOT NULL,
    installation bigint NOT NULL,
    repository bigint NOT NULL,
    lane text NOT NULL,
    task text NOT NULL,
    delivery text NOT NULL,
    request text NOT NULL,
    generation bigint DEFAULT 0 NOT NULL,
    announced bigint DEFAULT 0 NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    last_error text DEFAULT ''::text NOT NULL,
    queued_at bigint NOT NULL,
    run_at bigint NOT NULL,
    lease text DEFAULT ''::text NOT NULL,
    leased_until bigint DEFAULT 0 NOT NULL
);


--
-- Name: marks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.marks (
    name text NOT NULL,
    marked_at bigint NOT NULL
);


--
-- Name: pages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pages (
    digest text NOT NULL,
    installation bigint NOT NULL,
    repository bigint NOT NULL,
    html text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: reviews; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.reviews (
    installation bigint NOT NULL,
    repository bigint NOT NULL,
    subject text NOT NULL,
    head text NOT NULL,
    base text NOT NULL,
    request text NOT NULL,
    external_id text NOT NULL,
    finished bigint NOT NULL,
    updated_at bigint NOT NULL
);


--
-- Name: schema_sets; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.schema_sets (
    installation bigint NOT NULL,
    cluster text NOT NULL,
    source text NOT NULL,
    version bigint NOT NULL,
    repository bigint NOT NULL,
    digest text NOT NULL,
    definitions bigint NOT NULL,
    content text NOT NULL,
    stored_at bigint NOT NULL,
    checked_at bigint NOT NULL
);


--
-- Name: setup_tokens; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.setup_tokens (
    digest text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: upload_tokens; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.upload_tokens (
    installation bigint NOT NULL,
    cluster text NOT NULL,
    digest text NOT NULL
);


--
-- Data for Name: _sqlx_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public._sqlx_migrations VALUES (1, 'initial', '2026-12-26 07:13:46.887466+00', true, '\x39ddb55818dfed89bc7cb94fe127464ec15771fc6e0cfca0e8fc8737440f595c71673e5f3a106aba6f88466e3224f638', 20562819);


--
-- Data for Name: app; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.deliveries VALUES ('a872937a516e6e7f04ec017c316fa0003389d85fad68911c', 1798269227012);
INSERT INTO public.deliveries VALUES ('delivery-1004', 1798269227101);
INSERT INTO public.deliveries VALUES ('delivery-1016', 1798269227498);
INSERT INTO public.deliveries VALUES ('comment-Diff-1014', 1798269227539);
INSERT INTO public.deliveries VALUES ('delivery-1021', 1798269227904);
INSERT INTO public.deliveries VALUES ('comment-Conversation-1019', 1798269227943);
INSERT INTO public.deliveries VALUES ('delivery-1024', 1798269228328);


--
-- Data for Name: dismissals; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.dismissals VALUES (1, 1001, 1, 'wave/misplaced', 'b5bad458c307c156886fbd498aef7344', 'maintainer', 'only this one', 1798269227536);
INSERT INTO public.dismissals VALUES (1, 1001, 1, 'drift/pruned-field', '', 'maintainer', 'the whole rule', 1798269227938);


--
-- Data for Name: installations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.installations VALUES (0, 1798269227069, 0);
INSERT INTO public.installations VALUES (1, 1798269228337, 0);


--
-- Data for Name: jobs; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.jobs VALUES ('1001/pull/2', 1, 1001, 'review', '{"kind":"pull","remote":{"full_name":"acme/gitops","clone_url":"http://127.0.0.1:44425/acme/gitops.git","default_branch":"main"},"number":2,"seen":{"head":"d224138eb380b97ee75cca46446c06c59fdaee91","base":"main","at":"2026-12-26T07:30:29Z"}}', 'delivery-1024', '', 0, 1, 1, '', 1798269228329, 1798269228329, 'ccb51a09baba42dcddb2e8f32395cd8dde9f9f1607e14404', 1798269232333);


--
-- Data for Name: marks; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.marks VALUES ('redeliver', 1798269227101);


--
-- Data for Name: pages; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.pages VALUES ('32dc5f2c6f87e977a47a387cb5c8f4325838e83ab543da62f40b64817d20c128', 1, 1001, '<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src ''none''; style-src ''unsafe-inline''">
<meta name="robots" content="noindex">
<title>presync: 3 errors in 1 application</title>
<style>
:root { color-scheme: light dark; --line: #8885; --soft: #8881; --error: #d1242f; --warning: #b07800; --notice: #2f74d0; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.15rem; margin-top: 2rem; } h3 { font-size: 1rem; }
code, pre { font: 13px/1.45 ui-monospace, monospace; } code { background: var(--soft); padding: .1em .3em; border-radius: 4px; }
pre { background: var(--soft); padding: .6rem; border-radius: 6px; overflow-x: auto; margin: .5rem 0; }
pre span { display: block; min-width: max-content; } .added { background: #2da44e2b; } .removed { background: #d1242f26; }
article { border: 1px solid var(--line); border-left: 4px solid var(--tone); border-radius: 6px; padding: .1rem 1rem; margin: .8rem 0; }
.error { --tone: var(--error); } .warning { --tone: var(--warning); } .notice { --tone: var(--notice); } article b { color: var(--tone); }
table { display: block; overflow-x: auto; border-collapse: collapse; width: 100%; } th, td { overflow-wrap: break-word; text-align: left; padding: .3rem .6rem; border-bottom: 1px solid var(--line); }
summary { cursor: pointer; padding: .3rem 0; } small { opacity: .75; }
.order { display: flex; gap: 2rem; list-style: none; padding: 2px; overflow-x: auto; align-items: flex-start; }
.order li { position: relative; flex: none; max-width: 18rem; border: 1px solid var(--line); border-radius: 6px; padding: .4rem .8rem; }
.order li + li::before { content: "→"; position: absolute; left: -1.5rem; } .order .arrives { border: 2px solid var(--notice); }
</style>
</head>
<body>
<h1>presync: 3 errors in 1 application</h1>


<h2>It stays OutOfSync</h2>

<article class="error">
<p><b>error</b> <code>drift/pruned-field</code> at <code>app/widget.yaml:6</code></p>
<pre>  szie: 1</pre>
<p><code>app</code> will stay OutOfSync after every sync. The CRD from the imported <code>crd.yaml</code> has no <code>spec.szie</code> in Widget <code>one</code>, so with client-side apply the API server drops it while git keeps asking for it. The field is called <code>size</code>.</p>

<p><small>A tried fix for line 6:</small></p>
<pre class="added">  size: 1
</pre>

<p><small>In app</small></p>
</article>


<h2>It has no effect</h2>

<article class="error">
<p><b>error</b> <code>wave/misplaced</code> at <code>app/a.yaml:6</code></p>
<pre>    argocd.argoproj.io/syncwave: &#34;1&#34;</pre>
<p>ServiceAccount <code>a</code> syncs in wave 0: this key is misspelt. The annotation is <code>argocd.argoproj.io/sync-wave</code>.</p>

<p><small>A tried fix for line 6:</small></p>
<pre class="added">    argocd.argoproj.io/sync-wave: &#34;1&#34;
</pre>

<p><small>In app</small></p>
</article>

<article class="error">
<p><b>error</b> <code>wave/misplaced</code> at <code>app/b.yaml:6</code></p>
<pre>    argocd.argoproj.io/syncwave: &#34;1&#34;</pre>
<p>ServiceAccount <code>b</code> syncs in wave 0: this key is misspelt. The annotation is <code>argocd.argoproj.io/sync-wave</code>.</p>

<p><small>A tried fix for line 6:</small></p>
<pre class="added">    argocd.argoproj.io/sync-wave: &#34;1&#34;
</pre>

<p><small>In app</small></p>
</article>






<h2>Applications</h2>
<table>
<tr><th>Application</th><th>Cluster</th><th>Status</th><th>Resources</th></tr>
<tr><td>app</td><td>in-cluster</td><td>rendered</td><td>3 added</td></tr>
</table>




<h2>Rendered diff</h2>

<details open>
<summary><code>ServiceAccount/a</code> added in app</summary>
<pre><span class="">@@ -0,0 +1,6 @@</span><span class="added">+apiVersion: v1</span><span class="added">+kind: ServiceAccount</span><span class="added">+metadata:</span><span class="added">+  name: a</span><span class="added">+  annotations:</span><span class="added">+    argocd.argoproj.io/syncwave: &#39;1&#39;</span></pre>

</details>

<details open>
<summary><code>ServiceAccount/b</code> added in app</summary>
<pre><span class="">@@ -0,0 +1,6 @@</span><span class="added">+apiVersion: v1</span><span class="added">+kind: ServiceAccount</span><span class="added">+metadata:</span><span class="added">+  name: b</span><span class="added">+  annotations:</span><span class="added">+    argocd.argoproj.io/syncwave: &#39;1&#39;</span></pre>

</details>

<details open>
<summary><code>example.com/Widget/one</code> added in app</summary>
<pre><span class="">@@ -0,0 +1,6 @@</span><span class="added">+apiVersion: example.com/v1</span><span class="added">+kind: Widget</span><span class="added">+metadata:</span><span class="added">+  name: one</span><span class="added">+spec:</span><span class="added">+  szie: 1</span></pre>

</details>



</body>
</html>', 1798874027417);
INSERT INTO public.pages VALUES ('0eee63fe9cea91bfc1e734f3dacbd2c421ce22698b6a2d4f867ea002f948cae3', 1, 1001, '<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src ''none''; style-src ''unsafe-inline''">
<meta name="robots" content="noindex">
<title>presync: 2 errors in 1 application</title>
<style>
:root { color-scheme: light dark; --line: #8885; --soft: #8881; --error: #d1242f; --warning: #b07800; --notice: #2f74d0; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.15rem; margin-top: 2rem; } h3 { font-size: 1rem; }
code, pre { font: 13px/1.45 ui-monospace, monospace; } code { background: var(--soft); padding: .1em .3em; border-radius: 4px; }
pre { background: var(--soft); padding: .6rem; border-radius: 6px; overflow-x: auto; margin: .5rem 0; }
pre span { display: block; min-width: max-content; } .added { background: #2da44e2b; } .removed { background: #d1242f26; }
article { border: 1px solid var(--line); border-left: 4px solid var(--tone); border-radius: 6px; padding: .1rem 1rem; margin: .8rem 0; }
.error { --tone: var(--error); } .warning { --tone: var(--warning); } .notice { --tone: var(--notice); } article b { color: var(--tone); }
table { display: block; overflow-x: auto; border-collapse: collapse; width: 100%; } th, td { overflow-wrap: break-word; text-align: left; padding: .3rem .6rem; border-bottom: 1px solid var(--line); }
summary { cursor: pointer; padding: .3rem 0; } small { opacity: .75; }
.order { display: flex; gap: 2rem; list-style: none; padding: 2px; overflow-x: auto; align-items: flex-start; }
.order li { position: relative; flex: none; max-width: 18rem; border: 1px solid var(--line); border-radius: 6px; padding: .4rem .8rem; }
.order li + li::before { content: "→"; position: absolute; left: -1.5rem; } .order .arrives { border: 2px solid var(--notice); }
</style>
</head>
<body>
<h1>presync: 2 errors in 1 application</h1>


<h2>It stays OutOfSync</h2>

<article class="error">
<p><b>error</b> <code>drift/pruned-field</code> at <code>app/widget.yaml:6</code></p>
<pre>  szie: 1</pre>
<p><code>app</code> will stay OutOfSync after every sync. The CRD from the imported <code>crd.yaml</code> has no <code>spec.szie</code> in Widget <code>one</code>, so with client-side apply the API server drops it while git keeps asking for it. The field is called <code>size</code>.</p>

<p><small>A tried fix for line 6:</small></p>
<pre class="added">  size: 1
</pre>

<p><small>In app</small></p>
</article>


<h2>It has no effect</h2>

<article class="error">
<p><b>error</b> <code>wave/misplaced</code> at <code>app/b.yaml:6</code></p>
<pre>    argocd.argoproj.io/syncwave: &#34;1&#34;</pre>
<p>ServiceAccount <code>b</code> syncs in wave 0: this key is misspelt. The annotation is <code>argocd.argoproj.io/sync-wave</code>.</p>

<p><small>A tried fix for line 6:</small></p>
<pre class="added">    argocd.argoproj.io/sync-wave: &#34;1&#34;
</pre>

<p><small>In app</small></p>
</article>





<h2>Ignored</h2>
<ul><li><code>wave/misplaced</code> at <code>app/a.yaml:6</code>, by maintainer: only this one</li></ul>


<h2>Applications</h2>
<table>
<tr><th>Application</th><th>Cluster</th><th>Status</th><th>Resources</th></tr>
<tr><td>app</td><td>in-cluster</td><td>rendered</td><td>3 added</td></tr>
</table>




<h2>Rendered diff</h2>

<details open>
<summary><code>ServiceAccount/a</code> added in app</summary>
<pre><span class="">@@ -0,0 +1,6 @@</span><span class="added">+apiVersion: v1</span><span class="added">+kind: ServiceAccount</span><span class="added">+metadata:</span><span class="added">+  name: a</span><span class="added">+  annotations:</span><span class="added">+    argocd.argoproj.io/syncwave: &#39;1&#39;</span></pre>

</details>

<details open>
<summary><code>ServiceAccount/b</code> added in app</summary>
<pre><span class="">@@ -0,0 +1,6 @@</span><span class="added">+apiVersion: v1</span><span class="added">+kind: ServiceAccount</span><span class="added">+metadata:</span><span class="added">+  name: b</span><span class="added">+  annotations:</span><span class="added">+    argocd.argoproj.io/syncwave: &#39;1&#39;</span></pre>

</details>

<details open>
<summary><code>example.com/Widget/one</code> added in app</summary>
<pre><span class="">@@ -0,0 +1,6 @@</span><span class="added">+apiVersion: example.com/v1</span><span class="added">+kind: Widget</span><span class="added">+metadata:</span><span class="added">+  name: one</span><span class="added">+spec:</span><span class="added">+  szie: 1</span></pre>

</details>



</body>
</html>', 1798874027842);
INSERT INTO public.pages VALUES ('5c9fc13190dad9079f70f948e9651b1d1ca6928ef76dd4d761563317e7936527', 1, 1001, '<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src ''none''; style-src ''unsafe-inline''">
<meta name="robots" content="noindex">
<title>presync: 1 error in 1 application</title>
<style>
:root { color-scheme: light dark; --line: #8885; --soft: #8881; --error: #d1242f; --warning: #b07800; --notice: #2f74d0; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.15rem; margin-top: 2rem; } h3 { font-size: 1rem; }
code, pre { font: 13px/1.45 ui-monospace, monospace; } code { background: var(--soft); padding: .1em .3em; border-radius: 4px; }
pre { background: var(--soft); padding: .6rem; border-radius: 6px; overflow-x: auto; margin: .5rem 0; }
pre span { display: block; min-width: max-content; } .added { background: #2da44e2b; } .removed { background: #d1242f26; }
article { border: 1px solid var(--line); border-left: 4px solid var(--tone); border-radius: 6px; padding: .1rem 1rem; margin: .8rem 0; }
.error { --tone: var(--error); } .warning { --tone: var(--warning); } .notice { --tone: var(--notice); } article b { color: var(--tone); }
table { display: block; overflow-x: auto; border-collapse: collapse; width: 100%; } th, td { overflow-wrap: break-word; text-align: left; padding: .3rem .6rem; border-bottom: 1px solid var(--line); }
summary { cursor: pointer; padding: .3rem 0; } small { opacity: .75; }
.order { display: flex; gap: 2rem; list-style: none; padding: 2px; overflow-x: auto; align-items: flex-start; }
.order li { position: relative; flex: none; max-width: 18rem; border: 1px solid var(--line); border-radius: 6px; padding: .4rem .8rem; }
.order li + li::before { content: "→"; position: absolute; left: -1.5rem; } .order .arrives { border: 2px solid var(--notice); }
</style>
</head>
<body>
<h1>presync: 1 error in 1 application</h1>


<h2>It has no effect</h2>

<article class="error">
<p><b>error</b> <code>wave/misplaced</code> at <code>app/b.yaml:6</code></p>
<pre>    argocd.argoproj.io/syncwave: &#34;1&#34;</pre>
<p>ServiceAccount <code>b</code> syncs in wave 0: this key is misspelt. The annotation is <code>argocd.argoproj.io/sync-wave</code>.</p>

<p><small>A tried fix for line 6:</small></p>
<pre class="added">    argocd.argoproj.io/sync-wave: &#34;1&#34;
</pre>

<p><small>In app</small></p>
</article>





<h2>Ignored</h2>
<ul><li><code>wave/misplaced</code> at <code>app/a.yaml:6</code>, by maintainer: only this one</li><li><code>drift/pruned-field</code> at <code>app/widget.yaml:6</code>, by maintainer: the whole rule</li></ul>


<h2>Applications</h2>
<table>
<tr><th>Application</th><th>Cluster</th><th>Status</th><th>Resources</th></tr>
<tr><td>app</td><td>in-cluster</td><td>rendered</td><td>3 added</td></tr>
</table>




<h2>Rendered diff</h2>

<details open>
<summary><code>ServiceAccount/a</code> added in app</summary>
<pre><span class="">@@ -0,0 +1,6 @@</span><span class="added">+apiVersion: v1</span><span class="added">+kind: ServiceAccount</span><span class="added">+metadata:</span><span class="added">+  name: a</span><span class="added">+  annotations:</span><span class="added">+    argocd.argoproj.io/syncwave: &#39;1&#39;</span></pre>

</details>

<details open>
<summary><code>ServiceAccount/b</code> added in app</summary>
<pre><span class="">@@ -0,0 +1,6 @@</span><span class="added">+apiVersion: v1</span><span class="added">+kind: ServiceAccount</span><span class="added">+metadata:</span><span class="added">+  name: b</span><span class="added">+  annotations:</span><span class="added">+    argocd.argoproj.io/syncwave: &#39;1&#39;</span></pre>

</details>

<details open>
<summary><code>example.com/Widget/one</code> added in app</summary>
<pre><span class="">@@ -0,0 +1,6 @@</span><span class="added">+apiVersion: example.com/v1</span><span class="added">+kind: Widget</span><span class="added">+metadata:</span><span class="added">+  name: one</span><span class="added">+spec:</span><span class="added">+  szie: 1</span></pre>

</details>



</body>
</html>', 1798874028250);


--
-- Data for Name: reviews; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.reviews VALUES (1, 1001, 'pull/1', '4849650d908adb7268df0f279523eea738354f02', 'main', 'comment-Conversation-1019', '75f1bde9df29e381d08f63142d67a03c38971eb8ebd52a48', 1, 1798269228294);
INSERT INTO public.reviews VALUES (1, 1001, 'pull/2', 'd224138eb380b97ee75cca46446c06c59fdaee91', 'main', '', 'e8731375e41e9eb8591827b38add3fd8c38f6197937a996b', 0, 1798269228346);


--
-- Data for Name: schema_sets; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.schema_sets VALUES (0, '', '/tmp/.tmpaXmG3z/crd.yaml', 1, 0, '6982ee916bf1efe8ae32a07d4cbcb8fc91dda57c57206ebae4ec3fa6d3b1ceb0', 1, '{"crds":{"widgets.example.com":{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"widgets.example.com"},"spec":{"group":"example.com","scope":"Namespaced","names":{"kind":"Widget","plural":"widgets"},"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object","properties":{"spec":{"type":"object","properties":{"size":{"type":"integer"}}}}}}}]}}}}', 1798269227081, 1798269227081);


--
-- Data for Name: setup_tokens; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: upload_tokens; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Name: _sqlx_migrations _sqlx_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);


--
-- Name: app app_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.app
    ADD CONSTRAINT app_pkey PRIMARY KEY (singleton);


--
-- Name: deliveries deliveries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (guid);


--
-- Name: dismissals dismissals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.dismissals
    ADD CONSTRAINT dismissals_pkey PRIMARY KEY (installation, repository, pull, rule, finding);


--
-- Name: installations installations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.installations
    ADD CONSTRAINT installations_pkey PRIMARY KEY (id);


--
-- Name: jobs jobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);


--
-- Name: marks marks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (name);


--
-- Name: pages pages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pages
    ADD CONSTRAINT pages_pkey PRIMARY KEY (digest);


--
-- Name: reviews reviews_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (installation, repository, subject);


--
-- Name: schema_sets schema_sets_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.schema_sets
    ADD CONSTRAINT schema_sets_pkey PRIMARY KEY (installation, cluster, source, version);


--
-- Name: setup_tokens setup_tokens_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.setup_tokens
    ADD CONSTRAINT setup_tokens_pkey PRIMARY KEY (digest);


--
-- Name: upload_tokens upload_tokens_digest_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.upload_tokens
    ADD CONSTRAINT upload_tokens_digest_key UNIQUE (digest);


--
-- Name: upload_tokens upload_tokens_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.upload_tokens
    ADD CONSTRAINT upload_tokens_pkey PRIMARY KEY (installation, cluster);


--
-- Name: deliveries_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX deliveries_by_age ON public.deliveries USING btree (received_at);


--
-- Name: jobs_by_lane; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_by_lane ON public.jobs USING btree (lane, run_at);


--
-- Name: dismissals dismissals_installation_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.dismissals
    ADD CONSTRAINT dismissals_installation_fkey FOREIGN KEY (installation) REFERENCES public.installations(id) ON DELETE CASCADE;


--
-- Name: jobs jobs_installation_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_installation_fkey FOREIGN KEY (installation) REFERENCES public.installations(id) ON DELETE CASCADE;


--
-- Name: pages pages_installation_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pages
    ADD CONSTRAINT pages_installation_fkey FOREIGN KEY (installation) REFERENCES public.installations(id) ON DELETE CASCADE;


--
-- Name: reviews reviews_installation_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_installation_fkey FOREIGN KEY (installation) REFERENCES public.installations(id) ON DELETE CASCADE;


--
-- Name: schema_sets schema_sets_installation_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.schema_sets
    ADD CONSTRAINT schema_sets_installation_fkey FOREIGN KEY (installation) REFERENCES public.installations(id) ON DELETE CASCADE;


--
-- Name: upload_tokens upload_tokens_installation_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.upload_tokens
    ADD CONSTRAINT upload_tokens_installation_fkey FOREIGN KEY (installation) REFERENCES public.installations(id) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--


