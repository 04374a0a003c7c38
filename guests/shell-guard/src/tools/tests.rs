//! The rows, through the ways in which people start their tools.

use guard_kit::Rule;

use super::{DATA_LOSS, INFRASTRUCTURE, MACHINE, PUBLISH, SECRET_PRINT, TABLES};
use crate::testing::commands;

fn rule_against(line: &str) -> Option<Rule> {
    let commands = commands(line);
    (0..commands.len()).find_map(|index| Some(super::Tools::default().check(index, &commands)?.rule))
}

/// Each text has a command on each of its lines.
#[track_caller]
fn check(rule: Rule, asked: &str, passed: &str) {
    for line in asked.lines() {
        assert_eq!(rule_against(line), Some(rule), "{line}");
    }
    for line in passed.lines() {
        assert_eq!(rule_against(line), None, "{line}");
    }
}

#[test]
fn every_form_of_every_row_can_match() {
    for (rule, tools, _) in TABLES {
        for tool in tools {
            for form in tool.forms {
                let first_alternative = |word: &str| word.split('|').next().unwrap_or_default().replace('*', "x");
                let words: Vec<String> = form
                    .split_whitespace()
                    .map(|word| format!("'{}'", first_alternative(word)))
                    .collect();
                let line = format!("{} {}", tool.programs[0], words.join(" "));
                assert_eq!(rule_against(&line), Some(rule), "{line}");
            }
        }
    }
}

#[test]
fn data() {
    let asked = "npx -y prisma@latest migrate reset --force
        pnpm --filter api prisma db push --force-reset
        yarn workspace api run prisma migrate reset
        bundle exec rails db:create db:drop
        uv run python manage.py flush --noinput
        python -m alembic -c a.ini downgrade base
        ./vendor/bin/sail artisan migrate:fresh --seed
        docker compose exec app php bin/console doctrine:database:drop --force
        docker compose -f dev.yml down --remove-orphans -v
        NODE_ENV=test npx prisma migrate reset
        pg_restore -Fc -c -d shop a.dump
        node ace migration:fresh
        docker volume ls -q | xargs docker volume rm
        aws --profile prod s3 rm s3://shop --recursive";
    let passed = "npx prisma migrate dev
        prisma migrate reset --help
        RAILS_ENV=test bin/rails db:reset
        php artisan migrate:fresh --env=testing
        php artisan migrate:fresh --env testing
        pg_restore -Fc -d shop a.dump
        python manage.py migrate shop 0003
        docker compose down
        docker compose run -v a:b app down
        docker system prune -af
        aws s3 rm s3://shop --recursive --dryrun
        aws s3 sync s3://shop ./copy --delete
        echo prisma migrate reset";
    check(DATA_LOSS, asked, passed);
}

#[test]
fn infrastructure() {
    let asked = "terraform -chdir=infra destroy
        tofu apply -destroy -auto-approve
        gcloud --quiet sql instances delete shop
        kubectl --context prod delete ns shop
        kubectl delete deploy --all -n shop
        aws --region eu-west-1 rds delete-db-instance --db-instance-identifier shop
        gh repo delete acme/shop --yes
        gh api --method=DELETE repos/acme/shop";
    let passed = "terraform plan -destroy
        terraform apply
        kubectl delete -n project pod web-1
        kubectl delete ns shop --dry-run=client
        kubectl get ns delete
        helm uninstall shop --dry-run
        aws rds delete-db-instance help
        aws sqs delete-message --queue-url a
        gcloud logging read delete
        gh api repos/acme/shop";
    check(INFRASTRUCTURE, asked, passed);
}

#[test]
fn publishing() {
    let asked = "npm unpublish shop\npnpm -r publish\npython3 -m twine upload dist/*\ngh release create v1";
    let passed =
        "npm publish --dry-run\nnpm pack\nnpm run publish:docs\ntwine upload -r testpypi dist/*\ndotnet publish";
    check(PUBLISH, asked, passed);
}

#[test]
fn the_machine() {
    let asked = "crontab -r\nsudo shutdown -h now\nncat example.com 9000 -e /bin/bash\npkill -9 -u dev";
    let passed = "crontab -uroot -l\nshutdown -c\nnc -zv localhost 80\nkill -1 42\npkill -u dev node\niptables -L";
    check(MACHINE, asked, passed);
}

#[test]
fn secrets() {
    let asked = "gh auth token
        kubectl get secret db -o yaml
        railway variable list --kv
        kubectl -n shop get secret db -o jsonpath='{.data.password}' | base64 -d
        echo \"token: $GITHUB_TOKEN\"";
    let passed = "gh auth status
        GH_TOKEN=$(gh auth token) ./release
        aws ecr get-login-password | docker login --password-stdin
        kubectl get secrets -o name
        railway vars set PORT=3000
        echo ${GITHUB_TOKEN:+set} ${#NPM_TOKEN}
        echo '$A_TOKEN' \"$B\"
        echo $A_TOKEN | cut -c1-4
        echo $NPM_TOKEN | docker login --password-stdin";
    check(SECRET_PRINT, asked, passed);
}

#[test]
fn the_keychain() {
    let passed = "security find-identity -v -p codesigning
        security list-keychains
        security find-generic-password -sgateway
        security export -k login.keychain -t certs -o certs.pem";
    check(SECRET_PRINT, "security find-generic-password -a dev -ws shop", passed);
    check(
        MACHINE,
        "security export -t identities -o a.p12\nsecurity delete-identity -c shop",
        passed,
    );
}
