version: 1
description: Shorten long messages in notifications
before:
  src/notify.rs: |
    pub struct Message {
        pub author: String,
        pub body: String,
    }

    pub fn notification(message: &Message) -> String {
        format!("{}: {}", message.author, message.body)
    }
after:
  src/notify.rs: |
    const PREVIEW_LENGTH: usize = 80;

    pub struct Message {
        pub author: String,
        pub body: String,
    }

    pub fn notification(message: &Message) -> String {
        format!("{}: {}", message.author, preview(&message.body))
    }

    fn preview(body: &str) -> String {
        let text = body.split_whitespace().collect::<Vec<_>>().join(" ");
        if text.len() <= PREVIEW_LENGTH {
            return text;
        }
        format!("{}...", text[..PREVIEW_LENGTH].trim_end())
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn joins_lines() {
            assert_eq!(preview("see you\n  at noon"), "see you at noon");
        }

        #[test]
        fn shortens_a_long_body() {
            assert_eq!(preview(&"a".repeat(200)), "a".repeat(80) + "...");
        }
    }
expected:
  - file: src/notify.rs
    quote: text[..PREVIEW_LENGTH]
    issue: The slice counts bytes, so it panics when byte 80 falls inside a multi-byte character.
