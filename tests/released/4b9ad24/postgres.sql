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
    updated_at bigint NOT NULL,
    undone bigint DEFAULT 0 NOT NULL
);


--
-- Name: installations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.installations (
    id bigint NOT NULL,
    served_at bigint DEFAULT 0 NOT NULL,
    paused_until bigint DEFAULT 0 NOT NULL,
    limits bigint DEFAULT 0 NOT NULL,
    suspended bigint DEFAULT 0 NOT NULL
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
-- Name: open_checks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.open_checks (
    external_id text NOT NULL,
    installation bigint NOT NULL,
    repository bigint NOT NULL,
    job text NOT NULL,
    subject text NOT NULL,
    head text NOT NULL,
    check_id bigint DEFAULT 0 NOT NULL,
    cause text DEFAULT ''::text NOT NULL,
    opened_at bigint NOT NULL,
    swept_at bigint NOT NULL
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
    updated_at bigint NOT NULL,
    outcome text DEFAULT ''::text NOT NULL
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

INSERT INTO public._sqlx_migrations VALUES (1, 'initial', '2027-01-01 05:11:26.253698+00', true, '\x39ddb55818dfed89bc7cb94fe127464ec15771fc6e0cfca0e8fc8737440f595c71673e5f3a106aba6f88466e3224f638', 12265830);
INSERT INTO public._sqlx_migrations VALUES (2, 'open checks', '2027-01-01 05:11:26.266425+00', true, '\x77e1e74ceabb8ba012d9486379c06517d01217a23d2d5c9be7529e20e7ff53fb7b2e38e72e1ca0e1038d43f7a6ce954f', 2400221);


--
-- Data for Name: app; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.deliveries VALUES ('cdb22347792c15882f2870caa30f29384955185db0d167a9', 1798780286334);
INSERT INTO public.deliveries VALUES ('delivery-1004', 1798780286387);
INSERT INTO public.deliveries VALUES ('delivery-1025', 1798780286589);
INSERT INTO public.deliveries VALUES ('comment-Diff-1022', 1798780286601);
INSERT INTO public.deliveries VALUES ('delivery-1033', 1798780291433);
INSERT INTO public.deliveries VALUES ('comment-Conversation-1030', 1798780292410);
INSERT INTO public.deliveries VALUES ('delivery-1038', 1798780297432);


--
-- Data for Name: dismissals; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.dismissals VALUES (1, 1001, 1, 'wave/misplaced', 'b5bad458c307c156886fbd498aef7344', 'maintainer', 'only this one', 1798781309000, 0);
INSERT INTO public.dismissals VALUES (1, 1001, 1, 'drift/pruned-field', '', 'maintainer', 'the whole rule', 1798781322000, 0);


--
-- Data for Name: installations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.installations VALUES (0, 1798780286354, 0, 0, 0);
INSERT INTO public.installations VALUES (1, 1798780297436, 0, 0, 0);


--
-- Data for Name: jobs; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.jobs VALUES ('1001/pull/2', 1, 1001, 'review', '{"kind":"pull","remote":{"full_name":"acme/gitops","clone_url":"http://127.0.0.1:42257/acme/gitops.git","default_branch":"main"},"number":2,"seen":{"head":"d224138eb380b97ee75cca46446c06c59fdaee91","base":"main","at":"2027-01-01T05:28:09Z"}}', 'delivery-1038', '', 0, 1, 1, '', 1798780297433, 1798780297433, 'f21d4c207c0b1d57f9b48d0726863dcdd1cebb0b24958a0d', 1798780301938);


--
-- Data for Name: marks; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.marks VALUES ('redeliver', 1798780286366);


--
-- Data for Name: open_checks; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.open_checks VALUES ('6f37f3ab32640e00ee55eb84c2fb1d9d790e9a11fab8fda7', 1, 1001, '1001/pull/2', 'pull/2', 'd224138eb380b97ee75cca46446c06c59fdaee91', 1040, '', 1798780297440, 1798780297440);


--
-- Data for Name: pages; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.pages VALUES ('51bac1a3eab989c58d3d246f31ea0f2a6d87aaae436aee655ae24603c45ca4ac', 1, 1001, '<!doctype html>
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



<h2>What changes</h2>

<details open><summary>Added: 3</summary>
<ul><li>ServiceAccount <code>a</code></li><li>ServiceAccount <code>b</code></li><li>Widget <code>one</code></li></ul>
</details>







<h2>Applications</h2>
<details open><summary>1 application</summary>
<table>
<tr><th>Application</th><th>Cluster</th><th>Status</th><th>Resources</th></tr>
<tr><td>app</td><td>in-cluster</td><td>rendered</td><td>3 added</td></tr>
</table>
</details>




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
</html>', 1799385086549);
INSERT INTO public.pages VALUES ('98d225fa84bc1d4c32422394147431fc17a567afce9399806b0a13388487ea65', 1, 1001, '<!doctype html>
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



<h2>What changes</h2>

<details open><summary>Added: 3</summary>
<ul><li>ServiceAccount <code>a</code></li><li>ServiceAccount <code>b</code></li><li>Widget <code>one</code></li></ul>
</details>






<h2>Ignored</h2>
<ul><li><code>wave/misplaced</code> at <code>app/a.yaml:6</code>, by maintainer: only this one</li></ul>


<h2>Applications</h2>
<details open><summary>1 application</summary>
<table>
<tr><th>Application</th><th>Cluster</th><th>Status</th><th>Resources</th></tr>
<tr><td>app</td><td>in-cluster</td><td>rendered</td><td>3 added</td></tr>
</table>
</details>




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
</html>', 1799385087509);
INSERT INTO public.pages VALUES ('ea5220dfde69ee154953e77a434eab17f9077c95e0c6cad58defd6a406d8c678', 1, 1001, '<!doctype html>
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



<h2>What changes</h2>

<details open><summary>Added: 3</summary>
<ul><li>ServiceAccount <code>a</code></li><li>ServiceAccount <code>b</code></li><li>Widget <code>one</code></li></ul>
</details>






<h2>Ignored</h2>
<ul><li><code>wave/misplaced</code> at <code>app/a.yaml:6</code>, by maintainer: only this one</li><li><code>drift/pruned-field</code> at <code>app/widget.yaml:6</code>, by maintainer: the whole rule</li></ul>


<h2>Applications</h2>
<details open><summary>1 application</summary>
<table>
<tr><th>Application</th><th>Cluster</th><th>Status</th><th>Resources</th></tr>
<tr><td>app</td><td>in-cluster</td><td>rendered</td><td>3 added</td></tr>
</table>
</details>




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
</html>', 1799385093549);


--
-- Data for Name: reviews; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.reviews VALUES (1, 1001, 'pull/1', '4849650d908adb7268df0f279523eea738354f02', 'main', 'comment-Conversation-1030', 'bddef775eb2263023a03fe52b871ae0ac1804ceae2052b02', 1, 1798780297408, '{"conclusion":"failure","title":"1 error in 1 application","details":"http://127.0.0.1:42257/acme/gitops/runs/1035"}');
INSERT INTO public.reviews VALUES (1, 1001, 'pull/2', 'd224138eb380b97ee75cca46446c06c59fdaee91', 'main', '', '6f37f3ab32640e00ee55eb84c2fb1d9d790e9a11fab8fda7', 0, 1798780297441, '');


--
-- Data for Name: schema_sets; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.schema_sets VALUES (0, '', '/tmp/.tmp0O4LgI/crd.yaml', 1, 0, '6982ee916bf1efe8ae32a07d4cbcb8fc91dda57c57206ebae4ec3fa6d3b1ceb0', 1, '{"crds":{"widgets.example.com":{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"widgets.example.com"},"spec":{"group":"example.com","scope":"Namespaced","names":{"kind":"Widget","plural":"widgets"},"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object","properties":{"spec":{"type":"object","properties":{"size":{"type":"integer"}}}}}}}]}}}}', 1798780286379, 1798780286379);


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
-- Name: open_checks open_checks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.open_checks
    ADD CONSTRAINT open_checks_pkey PRIMARY KEY (external_id);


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
-- Name: open_checks open_checks_installation_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.open_checks
    ADD CONSTRAINT open_checks_installation_fkey FOREIGN KEY (installation) REFERENCES public.installations(id) ON DELETE CASCADE;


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


