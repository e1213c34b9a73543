//! Files, imports, functions, procedures and the declarations of types.

use super::ast::{Alias, Declaration, File, Function, Import, Linkage, Procedure, Type, TypeKind, Unsupported};
use super::parser::{Parsed, Parser};

/// What only a declaration starts with.
const STARTS: &[&str] = &["actor", "network", "import", "function", "procedure", "external", "alias"];

impl Parser<'_> {
    pub fn file(&mut self) -> File {
        let mut file = File {
            dialect: self.dialect,
            package: None,
            unit: None,
            imports: Vec::new(),
            declarations: Vec::new(),
            private: Vec::new(),
        };
        let mut opening = None;
        if self.at("namespace") {
            opening = Some(("namespace", self.advance().span));
            file.package =
                self.recovering(|p| p.path().and_then(|path| p.expect(":").map(|()| path)), |p| p.at_any(STARTS));
        } else if !self.is_tycho() && self.eat("package") {
            file.package = self.terminated(Self::path, STARTS);
        }
        if !self.is_tycho() {
            self.imports(&mut file.imports);
            let is_unit = |p: &Self| p.at("unit") && p.is_name(1);
            // What is left of a broken annotation is reported below.
            let is_native = self.annotations().unwrap_or(false);
            if is_unit(self) {
                opening = Some(("unit", self.advance().span));
                file.unit =
                    self.recovering(|p| p.name().and_then(|name| p.expect(":").map(|()| name)), |p| p.at_any(STARTS));
            } else {
                let actor = |p: &mut Self| match p.at("actor") {
                    true => p.actor(is_native.then_some(Linkage::Native)),
                    false => Err(p.expected("`actor` or `unit`")),
                };
                file.declarations.extend(self.recovering(actor, |_| false));
                self.is_beyond_orcc |= !self.is_done();
            }
        }
        let at_last = |p: &Self| p.is_done() || (opening.is_some() && p.at_end());
        while !at_last(self) {
            self.imports(&mut file.imports);
            if !at_last(self) {
                self.global(&mut file);
            }
        }
        if let Some((keyword, span)) = opening {
            self.recovering(|p| p.end(keyword, span).and_then(|()| p.end_of_text()), |_| false);
        }
        file
    }

    pub fn imports(&mut self, imports: &mut Vec<Import>) {
        while self.at("import") {
            imports.extend(self.terminated(Self::import, STARTS));
        }
    }

    fn import(&mut self) -> Parsed<Import> {
        self.advance();
        let mut modifier = |words: &[&str]| {
            let is_there = words.contains(&self.peek(0).text) && !matches!(self.peek(1).text, "." | ";" | "=");
            self.is_beyond_orcc |= is_there;
            is_there.then(|| self.advance()).is_some()
        };
        let mut is_group = modifier(&["all"]);
        modifier(&["var", "type", "entity"]);
        let path = self.path()?;
        if self.eat(".") {
            self.expect("*")?;
            is_group = true;
        }
        let alias = if is_group { None } else { self.after("=", Self::name)? };
        Ok(Import { path, is_group, alias })
    }

    fn global(&mut self, file: &mut File) {
        let is_native = self.annotations().unwrap_or(false);
        let is_private = self.at_any(&["private", "local"]);
        if is_private || self.at("public") {
            self.advance();
        }
        let linkage = self.linkage(is_native);
        let at_entity = |p: &Self| p.at_any(&["actor", "network"]);
        let at_start = |p: &Self| p.at_any(STARTS);
        let declaration = match self.keyword() {
            "actor" => self.recovering(|p| p.actor(linkage), at_entity),
            "network" => self.recovering(|p| p.network(&mut file.imports), at_entity),
            "function" | "procedure" => self.recovering(|p| p.routine(linkage), at_start),
            "alias" | "type" => self.recovering(Self::type_declaration, at_start),
            _ if self.is_name(0) || self.at_any(&["(", "["]) => {
                self.terminated(Self::variable, STARTS).map(Declaration::Variable)
            }
            _ => self.recovering(|p| Err(p.expected("a declaration")), at_start),
        };
        if let Some(declaration) = declaration {
            file.private.extend(is_private.then_some(file.declarations.len()));
            file.declarations.push(declaration);
        }
    }

    /// Reads `external`, if it comes next.
    pub fn linkage(&mut self, is_native: bool) -> Option<Linkage> {
        if self.eat("external") { Some(Linkage::External) } else { is_native.then_some(Linkage::Native) }
    }

    /// A function or a procedure.
    pub fn routine(&mut self, linkage: Option<Linkage>) -> Parsed<Declaration> {
        let keyword = self.advance();
        let name = self.name()?;
        let parameters = self.bracketed("(", ")", Self::variable)?;
        let is_defined = linkage.is_none();
        let linkage = linkage.unwrap_or(Linkage::Defined);
        if keyword.text == "procedure" {
            let variables = self.var_clause()?;
            let body = if self.eat("begin") || self.eat("do") { self.statements()? } else { Vec::new() };
            self.end("procedure", keyword.span)?;
            let span = self.since(keyword.span);
            return Ok(Declaration::Procedure(Procedure { name, span, linkage, parameters, variables, body }));
        }
        let result = if self.eat("-->") || self.eat("==>") { Some(self.ty()?) } else { None };
        self.is_beyond_orcc |= result.is_none();
        let variables = self.var_clause()?;
        let body = self.after(":", Self::expression)?;
        if body.is_none() && is_defined && !self.at_end() {
            return Err(self.expected("`:`"));
        }
        self.end("function", keyword.span)?;
        let span = self.since(keyword.span);
        Ok(Declaration::Function(Function { name, span, linkage, parameters, result, variables, body }))
    }

    /// Skips a `lambda` or a `proc`.
    pub fn anonymous_routine(&mut self) -> Parsed<()> {
        let keyword = self.advance();
        self.bracketed("(", ")", Self::variable)?;
        self.after("-->", Self::ty)?;
        self.var_clause()?;
        if self.eat("do") || self.eat("begin") {
            self.statements()?;
        } else {
            self.expect(":")?;
            self.expression()?;
        }
        self.end(keyword.text, keyword.span)
    }

    fn type_declaration(&mut self) -> Parsed<Declaration> {
        let keyword = self.advance();
        let name = self.name()?;
        let ty = if keyword.text == "alias" {
            self.expect(":")?;
            self.ty()?
        } else {
            while !self.at_end() && !self.is_done() {
                self.skip_brackets();
            }
            Type {
                kind: TypeKind::Unsupported(Unsupported { what: "algebraic types", span: name.span }),
                span: name.span,
            }
        };
        self.end(keyword.text, keyword.span)?;
        Ok(Declaration::Alias(Alias { name, ty }))
    }
}
