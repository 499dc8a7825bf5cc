-- Accounts, graph rights and URLs of the Compose stack. start.sh applies this at every start.
-- Rights are bits: 1 is read, 2 is write.

create procedure DB.DBA.EGOLINK_ACCOUNT (in account varchar, in secret varchar, in sparql_role varchar)
{
  if (not exists (select 1 from DB.DBA.SYS_USERS where U_NAME = account))
    {
      DB.DBA.USER_CREATE (account, secret);
      exec (sprintf ('grant %s to "%s"', sparql_role, account));
    }
  user_set_password (account, secret);
  DB.DBA.RDF_DEFAULT_USER_PERMS_SET (account, 0);
}
;

create procedure DB.DBA.EGOLINK_CONFIGURE (
  in project varchar, in reader_secret varchar, in writer_secret varchar, in loader_secret varchar)
{
  declare source_graph, own_graph varchar;

  update DB.DBA.SYS_USERS set U_ACCOUNT_DISABLED = 1 where U_NAME = 'dav';
  DB.DBA.RDF_DEFAULT_USER_PERMS_SET ('nobody', 0);
  DB.DBA.EGOLINK_ACCOUNT ('reader', reader_secret, 'SPARQL_SELECT');
  DB.DBA.EGOLINK_ACCOUNT ('writer', writer_secret, 'SPARQL_UPDATE');
  DB.DBA.EGOLINK_ACCOUNT ('loader', loader_secret, 'SPARQL_UPDATE');

  source_graph := 'urn:egolink:source:' || project;
  DB.DBA.RDF_GRAPH_USER_PERMS_SET (source_graph, 'reader', 1);
  DB.DBA.RDF_GRAPH_USER_PERMS_SET (source_graph, 'loader', 3);
  foreach (varchar suffix in vector (
    'deductions', 'deductions:a', 'deductions:b', 'predictions', 'predictions:a', 'predictions:b', 'lock')) do
    {
      own_graph := 'urn:egolink:project:' || project || ':' || suffix;
      DB.DBA.RDF_GRAPH_USER_PERMS_SET (own_graph, 'reader', 1);
      DB.DBA.RDF_GRAPH_USER_PERMS_SET (own_graph, 'writer', 3);
    }

  -- The open port has this one URL: /sparql is anonymous, and /sparql-graph-crud-auth ignores graph rights.
  if (not exists (select 1 from DB.DBA.HTTP_PATH where HP_LISTEN_HOST = '0.0.0.0:8890'))
    DB.DBA.VHOST_DEFINE (
      lhost => '0.0.0.0:8890', vhost => 'virtuoso', is_default_host => 1,
      lpath => '/sparql-auth', ppath => '/!sparql/', is_dav => 1,
      vsp_user => 'dba', opts => vector ('noinherit', 1),
      auth_fn => 'DB.DBA.HP_AUTH_SPARQL_USER', realm => 'SPARQL', sec => 'digest');
  for (select HP_HOST, HP_LISTEN_HOST, HP_LPATH from DB.DBA.HTTP_PATH
       where HP_LISTEN_HOST = '0.0.0.0:8890' and HP_LPATH <> '/sparql-auth') do
    DB.DBA.VHOST_REMOVE (vhost => HP_HOST, lhost => HP_LISTEN_HOST, lpath => HP_LPATH);

  commit work;
  string_to_file ('configured', '', -2);
}
;
