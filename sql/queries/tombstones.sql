-- name: add
INSERT INTO stash.tombstones (namespace_id, digest)
SELECT :namespace_id, sha256(convert_to(name, 'UTF8')) FROM unnest(:names::text[]) AS name
ON CONFLICT DO NOTHING;

-- name: among
SELECT ARRAY(
    SELECT name FROM unnest(:names::text[]) AS name
    WHERE (SELECT true FROM stash.tombstones
           WHERE namespace_id = :namespace_id AND digest = sha256(convert_to(name, 'UTF8')))
);

-- name: names
-- Only a text that may be edited and imported again is returned, to be known by its clauses.
SELECT ARRAY[stash.pack_key(r.id, r.created_at), e.ref || E'\n' || encode(e.ref_digest, 'hex')]
           || i.keys || i.versions AS names,
       i.ref, CASE WHEN i.ref IS NOT NULL THEN coalesce(kept.content, r.content) END AS content
FROM stash.records r
LEFT JOIN stash.episodes e USING (namespace_id, id)
LEFT JOIN stash.redactions kept USING (namespace_id, id)
CROSS JOIN LATERAL (
    SELECT array_agg(key::text) AS keys, array_agg(encode(version, 'hex')) AS versions,
           max(ref) AS ref
    FROM stash.imported WHERE namespace_id = r.namespace_id AND id = r.id
) i
WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids);

-- name: clear
DELETE FROM stash.tombstones WHERE namespace_id = :namespace_id;
