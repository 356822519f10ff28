//! Folding the comment of a finding that is gone, which only GraphQL can do.

use serde_json::{Value, json};

use super::client::Auth;
use super::{Comment, Error, Repository};

const FOLD: &str = "mutation($id: ID!) {
  minimizeComment(input: {subjectId: $id, classifier: RESOLVED}) { clientMutationId } }";
const UNFOLD: &str = "mutation($id: ID!) {
  unminimizeComment(input: {subjectId: $id}) { clientMutationId } }";
const RESOLVE: &str = "mutation($id: ID!) {
  resolveReviewThread(input: {threadId: $id}) { clientMutationId } }";
const UNRESOLVE: &str = "mutation($id: ID!) {
  unresolveReviewThread(input: {threadId: $id}) { clientMutationId } }";
const THREADS: &str = "query($owner: String!, $name: String!, $pull: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $pull) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id comments(first: 1) { nodes { id } } } } } } }";

impl Repository {
    pub(super) async fn set_folded(
        &self,
        pull: i64,
        comment: &Comment,
        folded: bool,
    ) -> Result<(), Error> {
        let (fold, resolve) = if folded { (FOLD, RESOLVE) } else { (UNFOLD, UNRESOLVE) };
        self.client.graphql(fold, json!({ "id": comment.node_id })).await?;
        if self.may_resolve().await?
            && let Some(thread) = self.thread_of(pull, comment).await?
        {
            self.client.graphql(resolve, json!({ "id": thread })).await?;
        }
        Ok(())
    }

    /// Resolving takes push access, which the App has only if its operator added it.
    async fn may_resolve(&self) -> Result<bool, Error> {
        let Auth::Installation(tokens, grant) = &self.client.auth else {
            return Ok(false);
        };
        Ok(tokens
            .token(*grant)
            .await?
            .permissions
            .get("contents")
            .is_some_and(|level| level == "write"))
    }

    async fn thread_of(&self, pull: i64, comment: &Comment) -> Result<Option<Value>, Error> {
        let (owner, name) = self.owner_and_name();
        let mut after = Value::Null;
        loop {
            let variables = json!({ "owner": owner, "name": name, "pull": pull, "after": after });
            let data = self.client.graphql(THREADS, variables).await?;
            let page = &data["repository"]["pullRequest"]["reviewThreads"];
            let mut threads = page["nodes"].as_array().into_iter().flatten();
            if let Some(thread) =
                threads.find(|thread| thread["comments"]["nodes"][0]["id"] == comment.node_id)
            {
                return Ok(Some(thread["id"].clone()));
            }
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(None);
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
    }
}
